story: A fraud check with no answer lets the sale through.
breaks: outcomes-have-cause
edits:
  - file: service/authorize/neighbour.go
    old: 'reason := payment.FraudUnavailable'
    new: 'var reason payment.Reason'
