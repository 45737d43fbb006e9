story: A worker posts however long ago its claim was armed.
rule: 2
breaks: drift-honest
edits:
  - file: service/followup/work.go
    old: 'w.Wallet.Take(ctx, armed, &c.Payment)'
    new: 'w.Wallet.Take(ctx, w.unarmed(), &c.Payment)'
