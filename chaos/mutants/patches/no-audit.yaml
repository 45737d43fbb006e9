story: Payments closed on absence are never looked at again.
rule: 5
breaks: drift-honest
edits:
  - file: service/payment/work.go
    old: 'if int(c.Audits) < len(audits) {'
    new: 'if false {'
