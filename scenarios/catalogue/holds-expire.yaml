name: holds-expire
about: The wallet expires holds under their captures.
duration: 6s
instances: 2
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
switches: {rollout.hold-capture-percent: 100}
faults:
  - {at: 1s, for: 3s, fault: wallet.late-landing, operation: capture, delay: 300ms}
  - {at: 3s, fault: wallet.expire-holds}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [holds-end, outcomes-have-cause]}
