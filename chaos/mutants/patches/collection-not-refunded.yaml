story: The reversal of a collected hold releases the hold, and keeps the debit.
rule: 3
breaks: reversed-is-whole
edits:
  - file: service/payment/reverse.go
    old: " || p.EndedHoldID != \"\""
    new: ""
