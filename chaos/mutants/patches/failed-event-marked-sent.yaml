story: The relay marks an event delivered though the sink refused it.
breaks: outbox-complete
edits:
  - file: service/outbox/round.go
    old: "if d.err != nil {"
    new: "if errors.Is(d.err, context.Canceled) {"
