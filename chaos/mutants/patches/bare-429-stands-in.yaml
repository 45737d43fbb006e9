story: A 429 with no Retry-After qualifies a sale for stand-in.
rule: 6
breaks: outcomes-have-cause
edits:
  - file: service/authorize/decide.go
    old: |-
      case out.Code == wallet.RateLimited:
    new: |-
      case out.Code == wallet.RateLimited && out.RetryAfter > 0:
