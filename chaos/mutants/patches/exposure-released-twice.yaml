story: A recovered stand-in that is then reversed frees its amount again.
rule: 9
breaks: exposure-adds-up
edits:
  - file: service/payment/change.go
    old: 'if c.Exposure == ExposureOpen {'
    new: 'if c.Exposure != "" {'
