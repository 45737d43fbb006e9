story: A hold that expired is made good by a fresh debit.
rule: 5
breaks: at-most-once
edits:
  - file: service/followup/work.go
    old: "\t\treturn it.FailCapture()"
    new: "\t\tagain := it.Payment\n\t\tagain.Mode = payment.DirectDebit\n\t\tit.Wallet.Take(ctx, it.armed, &again)\n\t\treturn it.FailCapture()"
