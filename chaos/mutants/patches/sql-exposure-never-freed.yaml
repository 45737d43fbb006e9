story: The counters ignore releases.
rule: 9
breaks: exposure-adds-up
hunt: {ledger: postgres}
edits:
  - file: service/ledger/postgres/commit.go
    old: 'WHERE exposure_delta <> 0'
    new: 'WHERE exposure_delta > 0'
