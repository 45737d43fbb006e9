story: A 429 qualifies a sale for stand-in.
rule: 6
breaks: standin-limits
hunt: {scenario: rate-limit}
edits:
  - file: service/authorize/decide.go
    old: 'case out.Code == wallet.RateLimited:'
    new: 'case false:'
