name: count-race
about: Many sales at once race for the last stand-in that their account may have.
duration: 6s
instances: 2
accounts: {count: 5, balance: 500000}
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
switches:
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 5000
  standin.account-cap: 900000
  standin.account-count: 2
  standin.global-cap: 9000000
faults:
  - {at: 2s, for: 3s, fault: ledger.latency, delay: 30ms}
  - {at: 2s, for: 3s, fault: wallet.outage}
  - {at: 2s, for: 1s, fault: till.surge, rate: 200}
expect: {deadline-sli: 99%, drift: none, exercises: [standin-limits, exposure-adds-up]}
