story: Events are written in a second transaction, after the change.
rule: 1
breaks: outbox-complete
hunt: {scenario: ledger-lost-acks, world: live}
edits:
  - file: service/ledger/postgres/commit.go
    old: 'FROM moved WHERE event <> '''''
    new: 'FROM moved WHERE false'
  - file: service/ledger/postgres/commit.go
    old: "\treturn s.send(context.Background(), commitStatement(calls))"
    new: "\terr := s.send(context.Background(), commitStatement(calls))\n\tvar events []*pgx.QueuedQuery\n\tfor _, c := range calls {\n\t\tif err == nil && c.err == nil && c.in.Event != \"\" {\n\t\t\tevents = append(events, statement(`INSERT INTO outbox (payment_id, seq, at, type, from_state, to_state) VALUES ($1, $2, ledger_now(), $3, $4, $5)`,\n\t\t\t\tc.in.ID, c.in.Events, c.in.Event, c.in.From, c.in.State))\n\t\t}\n\t}\n\tif len(events) > 0 {\n\t\terr = s.send(context.Background(), events...)\n\t}\n\treturn err"
