story: An account that the wallet never approved may stand in.
rule: 9
breaks: standin-limits
edits:
  - file: service/payment/standin.go
    old: 'case s.ApprovedAt.Before(s.Now.Add(-knownFor)):'
    new: 'case false:'
