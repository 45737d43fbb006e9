name: landing-in-window
about: Debits land after their tills were declined, inside the settle window.
duration: 6s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 5%}
service:
  settle-window: 3s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
faults:
  - {at: 1s, for: 4s, fault: wallet.late-landing, operation: debit, share: 25%, delay: 2500ms}
expect: {deadline-sli: 99%, approved: 65%, p99: 1.5s, drift: none, exercises: [declined-is-free, no-stray-credit]}
