story: Work that needs two slow calls loses its lease every time.
rule: 4
breaks: comes-to-rest
hunt: {scenario: work-outlasts-lease}
edits:
  - file: service/followup/compensate.go
    old: 'it.confirmAfter.Store(time.Now().Add(confirmPause).UnixNano())'
    new: ''
  - file: service/followup/item.go
    old: 'it.calls > 1 &&'
    new: 'false &&'
