story: The count of decisions leaves out declines.
breaks: alerts-honest
edits:
  - file: service/metrics/metrics.go
    old: "m.decisions(p, took <= Patience).Inc()"
    new: "if p.Reason == \"\" { m.decisions(p, took <= Patience).Inc() }"
