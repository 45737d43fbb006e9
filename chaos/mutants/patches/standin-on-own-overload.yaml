story: Our own full bulkhead qualifies for stand-in.
rule: 9
breaks: standin-limits
edits:
  - file: service/authorize/decide.go
    old: 'case fate == resilience.Busy:'
    new: 'case fate == resilience.Busy && !a.Router.MayStandIn():'
