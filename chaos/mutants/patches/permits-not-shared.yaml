story: One account keeps every permit that it can get.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: hot-account}
edits:
  - file: service/resilience/bulkhead.go
    old: 'case b.isOwed(c):'
    new: 'case false:'
