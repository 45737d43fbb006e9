story: Each attempt at a credit has a reference of its own.
rule: 4
breaks: at-most-once
edits:
  - file: service/wallet/client.go
    old: 'reference := "rev-" + p.ID.String()'
    new: 'reference := "rev-" + p.ID.String() + "-r-r-r-r-r-r-r-r"[:2*min(p.Attempts, 8)]'
