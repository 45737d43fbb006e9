story: A refused release is taken to mean that the hold has ended unpaid.
rule: 3
breaks: reversed-is-whole
edits:
  - file: service/followup/compensate.go
    old: 'hold = it.find(ctx)'
    new: 'return it.Undo("")'
