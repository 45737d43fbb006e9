name: collections
about: A stand-in is refused and a hold expires. An operator collects both, in vain while one account is blocked, and again afterwards.
duration: 24s
with: [sink]
accounts: {count: 2, balance: 200000}
service: {settle-window: 1s, stale-after: 1s, claim-lease: 3s, backoff-max: 1s, audit-after: 1s}
switches:
  rollout.hold-capture-percent: 100
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 5000
  standin.account-cap: 9000
  standin.account-count: 3
  standin.global-cap: 9000
sales:
  - {at: 500ms, account: 1, amount: 100}
  - {at: 2s, account: 1, amount: 200}
  - {at: 5s, account: 2, amount: 300}
faults:
  - {at: 1500ms, for: 1s, fault: wallet.unavailable}
  - {at: 1500ms, for: 16s, fault: wallet.block-account, account: 1}
  - {at: 4s, for: 3s, fault: wallet.unavailable, operation: capture}
  - {at: 6s, fault: wallet.expire-holds}
  - {at: 11s, fault: operator.collect}
  - {at: 23s, fault: operator.collect}
expect: {drift: none, exercises: [operators-obeyed, exposure-adds-up]}
