name: slow-fraud
about: The fraud check times out, so sales are declined without a wallet call.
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
faults:
  - {at: 1s, for: 3s, fault: fraud.latency, delay: 2s}
expect: {deadline-sli: 99%, approved: 45%, p99: 1.5s, drift: none, exercises: [outcomes-have-cause]}
