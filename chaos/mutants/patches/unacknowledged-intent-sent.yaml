story: The wallet is called though the intent may not be stored.
rule: 1
breaks: at-most-once
edits:
  - file: service/authorize/pay.go
    old: 'return Result{}, fmt.Errorf("storing the intent: %w", err)'
    new: 'a.Log.Warn("storing the intent", "error", err)'
