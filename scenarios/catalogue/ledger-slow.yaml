name: ledger-slow
about: The database is slow, and its clock is 90 s behind the service's.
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
  - {fault: ledger.clock-offset, delay: -90s}
  - {at: 1s, for: 3s, fault: ledger.latency, delay: 150ms}
  - {at: 1s, for: 3s, fault: wallet.late-landing, operation: debit, share: 20%, delay: 1800ms}
expect: {deadline-sli: 90%, approved: 60%, drift: none, exercises: [no-stray-credit]}
