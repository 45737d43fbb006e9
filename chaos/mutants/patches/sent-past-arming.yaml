story: A worker posts however long ago its claim was armed.
rule: 2
breaks: drift-honest
edits:
  - file: service/followup/work.go
    old: 'it.Wallet.Take(ctx, it.armed, it.AtWallet())'
    new: 'it.Wallet.Take(ctx, it.unarmed(), it.AtWallet())'
