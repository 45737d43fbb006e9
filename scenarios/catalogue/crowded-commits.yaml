name: crowded-commits
about: The database is slow enough for many requests to share each statement, from shops that use the same keys.
duration: 6s
instances: 2
with: [sink]
accounts: {count: 12, balance: 60000}
other-currencies: [JPY]
tills: {scopes: 3, quirks: true}
traffic: {rate: 80, reversals: 30%}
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
  rollout.hold-capture-percent: 50
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 4000
  standin.account-cap: 9000
  standin.account-count: 3
  standin.global-cap: 30000
faults:
  - {fault: ledger.latency, delay: 40ms}
  - {fault: till.double-submit, share: 20%}
  - {fault: till.early-reversal, share: 10%}
  - {at: 4500ms, for: 1s, fault: till.early-reversal}
  - {at: 2s, for: 1s, fault: wallet.unavailable, share: 40%}
  - {at: 3s, for: 1s, fault: wallet.lose-reply, share: 20%}
expect: {approved: 75%, drift: none, exercises: [standin-limits, holds-end, no-stray-credit]}
