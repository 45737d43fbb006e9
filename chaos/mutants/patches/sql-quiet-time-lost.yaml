story: The intent stores its quiet time in the wrong unit.
rule: 2
breaks: drift-honest
hunt: {ledger: postgres}
edits:
  - file: service/ledger/postgres/payments.go
    old: 'ledger_now() + quiet,'
    new: 'ledger_now() + quiet / 1000,'
