name: revoked-key
about: A key is revoked. Within 5 s it works nowhere, and the shop sells on with its spare.
duration: 8s
instances: 2
accounts: {count: 20, balance: 200000}
traffic: {rate: 10, reversals: 5%}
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
  - {at: 1s, fault: operator.revoke-key}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [operators-obeyed]}
