story: A 429 counts as a failure.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: rate-limit}
edits:
  - file: service/resilience/dependency.go
    old: 'return ending, Unrevealed'
    new: 'return ending, Failing'
