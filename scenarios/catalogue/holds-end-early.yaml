name: holds-end-early
about: The wallet grants holds a few seconds instead of an hour, and workers still capture them.
duration: 4s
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
  - {fault: wallet.short-holds, delay: 10s}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [holds-end]}
