story: Reversing an undecided payment simply declines it.
rule: 7
breaks: ledger-matches-wallet
edits:
  - file: service/payment/reverse.go
    old: 'return p.Abandon(ReversedBeforeAuth), true, p.Closures + 1'
    new: 'return p.Decline(ReversedBeforeAuth), true, 0'
