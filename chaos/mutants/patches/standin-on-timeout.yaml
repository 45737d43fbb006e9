story: A debit with no reply may stand in.
rule: 9
breaks: standin-limits
edits:
  - file: service/authorize/decide.go
    old: "\tcase wallet.Ambiguous:\n"
    new: "\tcase wallet.Ambiguous:\n\t\tif a.Router.MayStandIn() {\n\t\t\treturn decision{standIn: true}\n\t\t}\n"
