story: Exposure is read, and later written, under no lock.
rule: 9
breaks: standin-limits
hunt: {scenario: cap-race, world: live}
edits:
  - file: service/ledger/postgres/standin.go
    old: 'SELECT pg_advisory_xact_lock(7379726564676572)'
    new: 'SELECT 1'
