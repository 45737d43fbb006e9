story: The reconciler never revives DEAD work.
rule: 4
breaks: comes-to-rest
edits:
  - file: service/payment/retry.go
    old: 'c.Queue = QueueWork'
    new: 'c.Queue = NoQueue'
