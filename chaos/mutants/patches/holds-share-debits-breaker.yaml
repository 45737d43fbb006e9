story: Holds and debits have one breaker.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: holds-broken}
edits:
  - file: service/service.go
    old: "\ts.router = "
    new: "\ts.tills.Gates[wallet.OpHold] = s.tills.Gates[wallet.OpDebit]\n\ts.router = "
