story: A reversal is COMPLETED as soon as it is stored.
rule: 7
breaks: reversed-is-whole
edits:
  - file: service/payment/reverse.go
    old: 'return c, true, p.Closures + 1'
    new: 'return c, true, 0'
