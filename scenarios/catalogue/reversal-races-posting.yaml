name: reversal-races-posting
about: Reversals race the slow postings of their stand-ins.
duration: 8s
instances: 2
accounts: {count: 10, balance: 500000}
traffic: {rate: 20, reversals: 70%}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
switches:
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 5000
  standin.account-cap: 50000
  standin.account-count: 20
  standin.global-cap: 400000
faults:
  - {at: 2s, for: 2s, fault: wallet.unavailable}
  - {at: 4s, for: 4s, fault: wallet.late-landing, operation: debit, delay: 400ms}
expect: {deadline-sli: 99%, approved: 60%, p99: 1s, drift: none, exercises: [standin-limits, reversed-is-whole]}
