name: ledger-read-only
about: The database refuses writes.
duration: 7s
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
  - {at: 2s, for: 2s, fault: ledger.read-only}
expect: {approved: 85%, drift: none, exercises: [approved-is-paid]}
