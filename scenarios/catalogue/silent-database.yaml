name: silent-database
about: One instance's database connections go silent. Later, the other's connections are all closed.
duration: 12s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 10%}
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
  - {at: 2s, for: 2s, fault: ledger.silence, instance: 1}
  - {at: 9s, fault: service.disconnect, instance: 2}
expect: {approved: 75%, drift: none, exercises: [approved-is-paid]}
