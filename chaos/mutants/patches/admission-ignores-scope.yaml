story: One scope keeps every place that an instance has.
rule: 6
breaks: replies-are-true
edits:
  - file: service/api/server.go
    old: |-
      claimant := resilience.Claimant{Scope: a.Keys.LastScope(key)}
    new: |-
      _ = key
      		claimant := resilience.Claimant{}
