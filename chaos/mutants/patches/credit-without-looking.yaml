story: The compensator credits without having found a debit.
rule: 3
breaks: no-stray-credit
edits:
  - file: service/followup/compensate.go
    old: 'return it.NotFound("", it.Settings.AuditAfter)'
    new: 'return it.refund(ctx)'
