name: early-reversal
about: Reversals arrive before their sales, or while those are being decided.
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
  - {fault: till.early-reversal, share: 50%}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [reversed-is-whole]}
