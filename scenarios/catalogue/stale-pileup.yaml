name: stale-pileup
about: No decision can be stored for a while, so more requests go stale than one sweep takes.
duration: 20s
worlds: [sim]
instances: 1
accounts: {count: 50, balance: 200000}
traffic: {rate: 1}
service: {settle-window: 2s, stale-after: 1s, audit-after: 5s}
faults:
  - {at: 1s, for: 2s, fault: till.surge, rate: 140}
  - {at: 1s, for: 12s, fault: ledger.outage, operation: commit}
  - {at: 1s, for: 18s, fault: ledger.outage, operation: save-reversal}
expect: {drift: none, exercises: [declined-is-free, work-is-paced]}
