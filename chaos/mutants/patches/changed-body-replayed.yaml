story: A key with another amount gets the first answer.
rule: 1
breaks: one-answer
edits:
  - file: service/authorize/pay.go
    old: 'case p.Sale != r.Sale && !p.Tombstone():'
    new: 'case p.Account != r.Account && !p.Tombstone():'
