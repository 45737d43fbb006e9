name: forgotten-debit
about: The wallet's lookups forget a debit and a capture that it confirmed. Both are refunded all the same.
duration: 10s
accounts: {count: 2, balance: 200000}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
sales:
  - {at: 500ms, amount: 2500, reverse: 8s}
  - {at: 4s, account: 2, amount: 1200, reverse: 5s}
faults:
  - {at: 1500ms, fault: switches.set, set: {rollout.hold-capture-percent: 100}}
  - {at: 7s, for: 4s, fault: wallet.forget}
expect: {approved: 99%, p99: 500ms, drift: none, exercises: [reversed-is-whole, no-stray-credit]}
