story: A claim does not arm its stand-in posting.
rule: 2
breaks: drift-honest
edits:
  - file: service/followup/queue.go
    old: 'QuietAfter: wait + s.Settings.SettleWindow'
    new: 'QuietAfter: 0'
