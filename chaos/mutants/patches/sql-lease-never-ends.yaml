story: A claim's lease is stored in the wrong unit, so a crashed worker keeps its item.
rule: 4
breaks: comes-to-rest
hunt: {ledger: postgres}
edits:
  - file: service/ledger/postgres/queue.go
    old: 'due_at = ledger_now() + $2::bigint * interval ''1 microsecond'''
    new: 'due_at = ledger_now() + $2::bigint * interval ''1 millisecond'''
