story: A request that lost its guard answers with its own decision.
rule: 1
breaks: one-answer
edits:
  - file: service/authorize/pay.go
    old: "\t\tif err == nil {\n\t\t\ta.Metrics.Decided"
    new: "\t\tif err == nil || errors.Is(err, ledger.ErrGuardLost) {\n\t\t\ta.Metrics.Decided"
