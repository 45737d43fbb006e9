story: The event of a refund does not name its credit.
breaks: outbox-complete
edits:
  - file: service/ledger/ledger.go
    old: "Movements{p.WalletID, p.CreditID}"
    new: "Movements{WalletID: p.WalletID}"
