story: An audit that finds a debit refunds it without a word.
rule: 5
breaks: drift-honest
edits:
  - file: service/payment/work.go
    old: "\t\tc.enqueue(QueueWork, Due{})\n"
    new: "\t\tc.enqueue(QueueWork, Due{})\n\t\tc.Event = EventReversalRequested\n"
