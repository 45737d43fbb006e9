story: Reversing an unknown key leaves no trace.
rule: 7
breaks: reversed-is-whole
edits:
  - file: service/authorize/reverse.go
    old: 'return p.ID, 0, a.Store.Begin(ctx, ledger.Intent{Payment: p})'
    new: 'return p.ID, 0, nil'
