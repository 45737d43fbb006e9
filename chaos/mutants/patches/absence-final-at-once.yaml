story: A refused posting is final though an earlier one may still land.
rule: 3
breaks: drift-honest
edits:
  - file: service/payment/work.go
    old: 'if claim.WasQuiet {'
    new: 'if true {'
