story: Each call gets its full timeout, whatever is left of the deadline.
rule: 6
breaks: deadline-sli
edits:
  - file: service/resilience/deadline.go
    old: 'return max(0, min(limit, d.Remaining()-d.Reserve))'
    new: 'return limit'
