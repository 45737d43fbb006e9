story: Our own full bulkhead qualifies for stand-in.
rule: 9
breaks: standin-limits
edits:
  - file: service/authorize/decide.go
    old: 'case out.Fate == resilience.Busy:'
    new: 'case out.Fate == resilience.Busy && !a.Router.MayStandIn():'
