story: Refunds feed and probe the tills' breaker, which takes every call for the same account's.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: refunds-broken-then-outage}
edits:
  - file: service/service.go
    old: "\ts.router = "
    new: "\tasync.Gates[wallet.OpCredit] = s.tills.Gates[wallet.OpDebit]\n\ts.router = "
  - file: service/resilience/dependency.go
    old: 'c.Gate.Allow(c.Account)'
    new: 'c.Gate.Allow("")'
