story: A change applies whatever the row's version is.
rule: 1
breaks: one-answer
hunt: {ledger: postgres}
edits:
  - file: service/ledger/postgres/commit.go
    old: 'WHERE p.id = c.id AND p.version = c.version'
    new: 'WHERE p.id = c.id'
  - file: service/ledger/postgres/commit.go
    old: 'FROM moved WHERE event <> '''''
    new: 'FROM moved WHERE event <> '''' ON CONFLICT DO NOTHING'
