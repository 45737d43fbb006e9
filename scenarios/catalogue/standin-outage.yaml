name: standin-outage
about: Sales stand in during an outage while legacy systems drain the accounts.
duration: 24s
instances: 2
accounts: {count: 60, balance: 20000}
traffic: {rate: 20, reversals: 5%}
legacy: {rate: 12}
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
  standin.floor: 4000
  standin.account-cap: 6000
  standin.account-count: 3
  standin.global-cap: 150000
faults:
  - {at: 6s, for: 12s, fault: wallet.outage}
expect: {deadline-sli: 99%, approved: 50%, p99: 500ms, drift: none, exercises: [standin-limits, exposure-adds-up]}
