story: A collection debits without making sure that the hold has ended uncaptured.
rule: 5
breaks: at-most-once
edits:
  - file: service/followup/work.go
    old: "has ended.\n\t\t\treturn it.capture(ctx)"
    new: "has ended.\n\t\t\treturn it.DebitInstead()"
