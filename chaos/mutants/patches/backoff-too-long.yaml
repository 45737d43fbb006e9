story: A retry waits up to twenty times its backoff.
breaks: work-is-paced
edits:
  - file: service/payment/retry.go
    old: "f.RetryAfter + time.Duration(random%"
    new: "f.RetryAfter + 20*time.Duration(random%"
