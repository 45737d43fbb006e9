story: Routing does not read the kill switch.
rule: 8
breaks: kill-switch
edits:
  - file: service/authorize/router.go
    old: 'case r.routing.Switches.KillSwitch:'
    new: 'case false:'
