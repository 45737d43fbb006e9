story: A commit of unknown fate is taken to have succeeded.
rule: 1
breaks: approved-is-paid
edits:
  - file: service/authorize/pay.go
    old: "\t\tif err == nil {\n\t\t\ta.Metrics.Decided"
    new: "\t\tif !errors.Is(err, ledger.ErrGuardLost) && !d.standIn {\n\t\t\ta.Metrics.Decided"
  - file: service/authorize/pay.go
    old: 'case errors.Is(err, ledger.ErrGuardLost):'
    new: 'case errors.Is(err, ledger.ErrGuardLost) || err == nil:'
