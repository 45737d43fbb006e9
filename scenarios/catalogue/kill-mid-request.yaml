name: kill-mid-request
about: An instance is killed with debits in flight.
duration: 8s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 30, reversals: 5%}
with: [sink]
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
  - {at: 1s, for: 4s, fault: wallet.latency, operation: debit, delay: 350ms}
  - {at: 3s, for: 2s, fault: service.kill, instance: 1}
expect: {deadline-sli: 80%, approved: 85%, drift: none, exercises: [declined-is-free, reversed-is-whole]}
