story: DUPLICATE_REFERENCE is not recognised as success.
rule: 3
breaks: comes-to-rest
edits:
  - file: service/wallet/classify.go
    old: 'case code == "DUPLICATE_REFERENCE" &&'
    new: 'case code == "DUPLICATE" &&'
