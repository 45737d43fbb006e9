story: The intent arms no settle window.
rule: 2
breaks: drift-honest
edits:
  - file: service/authorize/pay.go
    old: 'QuietAfter: wait + a.Settings.SettleWindow'
    new: 'QuietAfter: wait'
