story: Holds are placed however many captures are waiting.
rule: 8
breaks: holds-end
hunt: {scenario: holds-outrun-captures}
edits:
  - file: service/payment/route.go
    old: 'case c.drainsTooSlowly() || c.Waiting+c.Added >= c.safeBacklog():'
    new: 'case false:'
