story: Captures feed and probe the breaker of the tills' debits.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: captures-broken}
edits:
  - file: service/service.go
    old: "\ts.router = "
    new: "\tasync.Gates[wallet.OpCapture] = s.tills.Gates[wallet.OpDebit]\n\ts.router = "
