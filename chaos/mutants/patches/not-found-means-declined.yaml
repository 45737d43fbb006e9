story: A lookup that finds nothing while the till waits is taken as final.
rule: 3
breaks: declined-is-free
edits:
  - file: service/authorize/decide.go
    old: 'p.Abandon(payment.WalletTimeout)'
    new: 'p.Decline(payment.WalletTimeout)'
