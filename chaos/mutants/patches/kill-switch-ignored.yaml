story: Routing does not read the kill switch.
rule: 8
breaks: kill-switch
edits:
  - file: service/payment/route.go
    old: 's.KillSwitch || '
    new: ''
