name: slow-wallet
about: The wallet answers slowly but in time, and the breaker opens on slowness alone.
duration: 10s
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
  breaker-window: 20
  breaker-min-calls: 10
faults:
  - {at: 1s, for: 5s, fault: wallet.latency, delay: 650ms}
expect: {deadline-sli: 99%, approved: 60%, p99: 1.5s, drift: none, exercises: [outcomes-have-cause]}
