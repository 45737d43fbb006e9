story: The compensating credit is never sent.
rule: 4
breaks: declined-is-free
edits:
  - file: service/followup/compensate.go
    old: 'credit := w.Wallet.Credit(ctx, w.unarmed(), &c.Payment)'
    new: 'credit := wallet.Outcome{Kind: wallet.Success}'
