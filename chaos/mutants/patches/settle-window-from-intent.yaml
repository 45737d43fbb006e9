story: The settle window is counted from the intent, not from the last moment of sending.
rule: 2
breaks: drift-honest
edits:
  - file: service/authorize/pay.go
    old: 'QuietAfter: wait + a.Settings.SettleWindow'
    new: 'QuietAfter: a.Settings.SettleWindow'
