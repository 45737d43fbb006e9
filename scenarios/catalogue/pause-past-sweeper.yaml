name: pause-past-sweeper
about: An instance freezes until the sweeper has declined its payments, then carries on.
duration: 9s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 30, reversals: 5%}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
  audit-after: 2s,5s,10s
faults:
  - {at: 1s, for: 2s, fault: wallet.latency, operation: debit, delay: 350ms}
  - {at: 2s, for: 6s, fault: service.pause, instance: 1}
expect: {deadline-sli: 50%, approved: 65%, exercises: [declined-is-free]}
