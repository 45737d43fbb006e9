story: A status read calls a debited sale DECLINED.
breaks: replies-are-true
edits:
  - file: service/payment/decide.go
    old: "\tif p.State == ReversalPending || p.State == Reversed {"
    new: "\tif p.State == Debited {\n\t\treturn string(Declined)\n\t} else if p.State == ReversalPending || p.State == Reversed {"
