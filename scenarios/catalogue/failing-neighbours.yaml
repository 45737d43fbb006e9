name: failing-neighbours
about: The fraud check and the notifier answer with errors and nonsense. No unscreened sale is approved.
duration: 6s
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 5%}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
faults:
  - {at: 1s, for: 3s, fault: fraud.error, share: 50%}
  - {at: 2s, for: 3s, fault: notify.error, share: 50%}
expect: {deadline-sli: 99%, approved: 55%, p99: 500ms, drift: none, exercises: [neighbours-told]}
