story: Instances serve a ledger that has gone back.
rule: 10
breaks: recovery-is-whole
hunt: {scenario: restored-backup, world: live}
edits:
  - file: service/ledger/postgres/witness.go
    old: "\t\tcase row.cause != \"\":\n\t\t\treturn \"\", row.fence().Err()"
    new: "\t\tcase row.ticket != \"\":\n\t\t\tw.admit(&row, false)\n\t\t\treturn row.ticket, nil"
