story: Reconciliation refunds lost debits, and not lost captures.
rule: 10
breaks: recovery-is-whole
hunt: {scenario: restored-backup, world: live}
edits:
  - file: service/reconcile/refund.go
    old: "(row.Type == statement.Debit || row.Type == statement.Capture)"
    new: "row.Type == statement.Debit"
