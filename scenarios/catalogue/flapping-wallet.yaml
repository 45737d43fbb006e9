name: flapping-wallet
about: The wallet comes and goes, and the breaker's open time grows.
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
  breaker-open-max: 4s
  breaker-window: 20
  breaker-min-calls: 10
switches: {rollout.hold-capture-percent: 50}
faults:
  - {at: 1s, for: 2s, fault: wallet.outage}
  - {at: 4s, for: 2s, fault: wallet.outage}
  - {at: 7s, for: 2s, fault: wallet.outage}
  - {at: 10s, for: 2s, fault: wallet.outage}
expect: {deadline-sli: 99%, approved: 10%, p99: 500ms, drift: none, exercises: [declined-is-free]}
