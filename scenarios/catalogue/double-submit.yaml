name: double-submit
about: Tills send each sale to two instances at once.
duration: 5s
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
  - {fault: till.double-submit}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [one-answer]}
