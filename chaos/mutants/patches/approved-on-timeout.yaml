story: An ambiguous debit is assumed to have posted.
rule: 3
breaks: approved-is-paid
edits:
  - file: service/authorize/decide.go
    old: 'if !out.Found() || p.Mode == payment.HoldCapture && out.Status != wallet.Held {'
    new: 'if p.Mode == payment.HoldCapture && out.Status != wallet.Held {'
