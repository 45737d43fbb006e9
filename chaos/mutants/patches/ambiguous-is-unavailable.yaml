story: A call with no reply counts as never sent.
rule: 6
breaks: declined-is-free
edits:
  - file: service/wallet/outcome.go
    old: '{Kind: Ambiguous, Code: "NO_REPLY"}'
    new: '{Kind: Unavailable, Code: "NO_REPLY"}'
