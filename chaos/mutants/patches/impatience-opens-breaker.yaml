story: Calls cut short by a till's own deadline count against the wallet.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: impatient-tills}
edits:
  - file: service/resilience/dependency.go
    old: 'Excluded: cutShort || '
    new: 'Excluded: '
