story: Workers sleep for ten polls after every claim.
rule: 8
breaks: holds-end
hunt: {scenario: capture-backlog}
edits:
  - file: service/followup/queue.go
    old: "w.Settings.ClaimBatch)) {\n"
    new: "w.Settings.ClaimBatch)) {\n\t\t\ttime.Sleep(10 * w.Settings.PollEvery)\n"
