story: An import rebuilds payments without their keys.
rule: 10
breaks: one-answer
hunt: {scenario: restored-backup, world: live}
edits:
  - file: service/recovery/rebuild.go
    old: "Key: first.Key,"
    new: "Key: first.PaymentID.String(),"
  - file: service/recovery/rebuild.go
    old: " || e.Key != p.Key:"
    new: ":"
