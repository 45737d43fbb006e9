story: Workers sleep for a poll after every claim.
rule: 8
breaks: holds-end
hunt: {scenario: capture-backlog}
edits:
  - file: service/followup/queue.go
    old: "== room {\n\t\t\tcontinue"
    new: "== room {\n\t\t\ttime.Sleep(w.Settings.PollEvery)\n\t\t\tcontinue"
