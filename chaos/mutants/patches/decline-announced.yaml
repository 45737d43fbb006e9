story: A declined sale is announced to the notifier.
breaks: neighbours-told
edits:
  - file: service/authorize/pay.go
    old: "decided.Reason == \"\" && a.Notifier != nil"
    new: "a.Notifier != nil"
