story: A hold's early expiresAt is taken for the full TTL.
rule: 8
breaks: holds-end
hunt: {scenario: short-holds}
edits:
  - file: service/payment/decide.go
    old: 'return l.Granted < l.Asked-l.Asked/10'
    new: 'return false'
