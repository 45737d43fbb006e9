story: A claim does not arm its collection.
rule: 2
breaks: drift-honest
hunt: {scenario: reversal-races-collection}
edits:
  - file: service/payment/work.go
    old: " || p.Collecting()"
    new: ""
