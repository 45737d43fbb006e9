story: An audit that finds a debit refunds it without a word.
rule: 5
breaks: drift-honest
edits:
  - file: service/payment/machine.go
    old: '{Reversed, ReversalPending, EventDrift},'
    new: '{Reversed, ReversalPending, EventReversalRequested},'
