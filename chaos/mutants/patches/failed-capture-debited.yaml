story: A hold that expired is made good by a fresh debit.
rule: 5
breaks: at-most-once
edits:
  - file: service/followup/work.go
    old: "\t\treturn c.FailCapture()"
    new: "\t\tagain := c.Payment\n\t\tagain.Mode = payment.DirectDebit\n\t\tw.Wallet.Take(ctx, armed, &again)\n\t\treturn c.FailCapture()"
