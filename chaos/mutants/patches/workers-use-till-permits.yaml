story: Workers call the wallet through the tills' bulkhead.
rule: 8
breaks: outcomes-have-cause
edits:
  - file: service/service.go
    old: "\tfraud, fraudErr :="
    new: "\tasync.Dependency = s.tills.Dependency\n\tfraud, fraudErr :="
