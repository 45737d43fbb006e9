story: "\"Not found\" closes a payment whose debit the ledger knows."
rule: 3
breaks: drift-honest
hunt: {scenario: forgotten-debit}
edits:
  - file: service/followup/compensate.go
    old: 'if it.WalletID != "" {'
    new: 'if false {'
