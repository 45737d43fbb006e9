story: A refused release is taken to mean that the hold has ended unpaid.
rule: 3
breaks: reversed-is-whole
edits:
  - file: service/followup/compensate.go
    old: "\t\t\thold = w.find(ctx, c)\n"
    new: "\t\t\treturn c.Undo(c.WalletID, \"\")\n"
