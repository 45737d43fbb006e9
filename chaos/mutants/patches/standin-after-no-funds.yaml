story: INSUFFICIENT_FUNDS leaves an account's standing as it was.
rule: 9
breaks: standin-limits
hunt: {scenario: defaulters}
edits:
  - file: service/payment/change.go
    old: 'r == InsufficientFunds || '
    new: ''
