story: No number of failures opens a breaker.
breaks: steps-keep-rules
edits:
  - file: service/resilience/window.go
    old: "return seen >= policy.MinCalls &&"
    new: "return seen > policy.Window &&"
