name: rolling-restart
about: Each instance is restarted in turn, and no answer is lost.
duration: 9s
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
  - {at: 0s, for: 9s, fault: wallet.latency, operation: debit, delay: 200ms}
  - {at: 1s, for: 1s, fault: service.restart, instance: 1}
  - {at: 5s, for: 1s, fault: service.restart, instance: 2}
expect: {deadline-sli: 100%, approved: 99%, p99: 1s, drift: none, exercises: [approved-is-paid]}
