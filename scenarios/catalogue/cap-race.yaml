name: cap-race
about: Three instances race for the last room under the caps.
duration: 6s
instances: 3
accounts: {count: 10, balance: 500000}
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
  standin.account-cap: 9000
  standin.account-count: 4
  standin.global-cap: 60000
faults:
  - {at: 2s, for: 3s, fault: ledger.latency, delay: 30ms}
  - {at: 2s, for: 3s, fault: wallet.outage}
  - {at: 2s, for: 1s, fault: till.surge, rate: 200}
expect: {deadline-sli: 99%, drift: none, exercises: [standin-limits, exposure-adds-up]}
