story: The compensator credits without having found a debit.
rule: 3
breaks: no-stray-credit
edits:
  - file: service/followup/compensate.go
    old: 'return c.NotFound("", w.Settings.AuditAfter)'
    new: 'return w.refund(ctx, c, "")'
