story: The breaker does not tell one account's calls from another's.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: hot-account}
edits:
  - file: service/resilience/dependency.go
    old: 'c.Gate.Allow(c.Account)'
    new: 'c.Gate.Allow("")'
