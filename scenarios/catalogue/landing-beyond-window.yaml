name: landing-beyond-window
about: Debits land after the settle window. Drift is reported, then refunded.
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
  audit-after: 2s,5s,10s
faults:
  - {at: 1s, for: 3s, fault: wallet.late-landing, operation: debit, share: 25%, delay: 8s}
expect: {deadline-sli: 99%, approved: 70%, p99: 1.5s, drift: some, exercises: [drift-honest, no-stray-credit]}
