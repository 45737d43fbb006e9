story: An account with an unrecovered stand-in may stand in again.
rule: 9
breaks: standin-limits
hunt: {scenario: defaulters}
edits:
  - file: service/payment/standin.go
    old: 'case s.InDebt:'
    new: 'case false:'
