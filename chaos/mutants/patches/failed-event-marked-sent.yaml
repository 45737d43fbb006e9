story: The relay marks an event delivered though the sink refused it.
breaks: outbox-complete
edits:
  - file: service/outbox/relay.go
    old: "errs[i] != nil {\n\t\t\t\t\t\tbreak"
    new: "errs[i] != nil && ctx.Err() != nil {\n\t\t\t\t\t\tbreak"
