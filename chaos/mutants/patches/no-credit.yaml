story: The compensating credit is never sent.
rule: 4
breaks: declined-is-free
edits:
  - file: service/followup/compensate.go
    old: 'return it.Wallet.Credit(ctx, it.unarmed(), &it.Payment)'
    new: 'return wallet.Outcome{Kind: wallet.Success}'
