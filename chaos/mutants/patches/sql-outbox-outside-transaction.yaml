story: Events are written in a second transaction, after the change.
rule: 1
breaks: outbox-complete
hunt: {scenario: ledger-lost-acks, world: live}
edits:
  - file: service/ledger/postgres/commit.go
    old: "FROM moved WHERE event <> ''"
    new: "FROM moved WHERE false"
  - file: service/ledger/postgres/writes.go
    old: return s.sendNoting(ctx, note, statements...)
    new: |-
      err := s.sendNoting(ctx, note, statements...)
      for _, c := range changes {
        if err == nil && c.err == nil && c.in.Event != "" {
          err = s.send(ctx, statement(`INSERT INTO outbox (payment_id, seq, at, type, from_state, to_state)
            VALUES ($1, $2, ledger_now(), $3, $4, $5)`, c.in.ID, c.in.Events, c.in.Event, c.in.From, c.in.State))
        }
      }
      return err
