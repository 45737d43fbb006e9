story: A commit of unknown fate is taken to have succeeded.
rule: 1
breaks: approved-is-paid
edits:
  - file: service/authorize/pay.go
    old: "\t\tif err == nil {\n\t\t\ta.Metrics.Decided"
    new: "\t\tif err == nil || !d.standIn && !errors.Is(err, ledger.ErrGuardLost) {\n\t\t\ta.Metrics.Decided"
