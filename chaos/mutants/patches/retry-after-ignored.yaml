story: A worker does not wait for the wallet's Retry-After.
breaks: steps-keep-rules
edits:
  - file: service/resilience/dependency.go
    old: "ending.RetryAfter = RetryAfter(reply.Header)"
    new: "ending.RetryAfter = 0"
