name: surge
about: A surge overflows the wallet's bulkhead, and the excess is declined at once.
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
  decision-permits: 5
faults:
  - {fault: wallet.latency, delay: 100ms}
  - {at: 2s, for: 2s, fault: till.surge, rate: 150}
expect: {deadline-sli: 99%, approved: 55%, p99: 1s, drift: none, exercises: [outcomes-have-cause]}
