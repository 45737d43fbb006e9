name: outage-past-ttl
about: An outage outlasts the holds. Captures fail, and nobody is debited afresh.
duration: 14s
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
  hold-ttl: 8s
  reap-every: 1s
  max-attempts: 4
switches: {rollout.hold-capture-percent: 100}
faults:
  - {at: 1s, for: 2s, fault: wallet.unavailable, operation: capture}
  - {at: 2500ms, for: 9s, fault: wallet.outage}
expect: {deadline-sli: 99%, approved: 15%, p99: 500ms, drift: none, exercises: [holds-end, outcomes-have-cause]}
