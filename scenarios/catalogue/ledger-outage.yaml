name: ledger-outage
about: The database cannot be reached for longer than a till waits.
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
  - {at: 2s, for: 4s, fault: ledger.outage}
expect: {approved: 65%, drift: none, exercises: [reversed-is-whole]}
