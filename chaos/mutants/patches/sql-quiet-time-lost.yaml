story: The intent stores its quiet time in the wrong unit.
rule: 2
breaks: drift-honest
hunt: {ledger: postgres}
edits:
  - file: service/ledger/postgres/payments.go
    old: 'quiet_us * interval ''1 microsecond'''
    new: 'quiet_us / 1000 * interval ''1 microsecond'''
