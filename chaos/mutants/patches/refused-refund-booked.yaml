story: A refund that the wallet refused is booked as paid.
rule: 4
breaks: conservation
edits:
  - file: service/followup/compensate.go
    old: 'if credit.Kind != wallet.Success {'
    new: 'if credit.Kind != wallet.Success && credit.Kind != wallet.Rejected {'
