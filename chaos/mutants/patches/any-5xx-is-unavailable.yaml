story: A gateway's bare 5xx counts as the wallet's own UNAVAILABLE.
rule: 6
breaks: declined-is-free
edits:
  - file: service/wallet/classify.go
    old: "\tvar got reply\n"
    new: "\tif status >= 500 {\n\t\treturn Outcome{Kind: Unavailable, Code: \"UNAVAILABLE\"}\n\t}\n\tvar got reply\n"
