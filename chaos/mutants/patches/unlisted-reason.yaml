story: A decline has a reason that the OpenAPI file lacks.
breaks: well-formed
edits:
  - file: service/payment/decide.go
    old: "\"FRAUD_REJECTED\""
    new: "\"FRAUD_SUSPECTED\""
