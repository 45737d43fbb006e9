story: The wallet's 400 INVALID_REQUEST is taken for an unreadable reply.
rule: 6
breaks: outcomes-have-cause
hunt: {scenario: invalid-requests}
edits:
  - file: service/wallet/classify.go
    old: 'case code == InvalidRequest || '
    new: 'case '
