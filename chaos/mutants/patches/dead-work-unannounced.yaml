story: Work goes DEAD with no error in the log.
breaks: steps-keep-rules
edits:
  - file: service/followup/queue.go
    old: "w.Log.Error(\"work is DEAD\""
    new: "w.Log.Debug(\"work is DEAD\""
