name: operator-steps
about: Refunds and stand-ins are refused. An operator redrives, closes and writes off, also where that does not apply.
duration: 14s
accounts: {count: 2, balance: 200000}
service: {settle-window: 2s, stale-after: 1s, claim-lease: 3s, backoff-max: 1s, revive-every: 8s, audit-after: 1s}
switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 5000, standin.account-cap: 9000, standin.account-count: 3, standin.global-cap: 9000}
sales:
  - {at: 500ms, account: 1, amount: 100, reverse: 3s}
  - {at: 600ms, account: 2, amount: 200, reverse: 3s}
  - {at: 2s, account: 2, amount: 300}
faults:
  - {at: 1500ms, for: 1s, fault: wallet.unavailable}
  - {at: 1500ms, for: 12s, fault: wallet.block-account, share: 100%}
  - {at: 5s, fault: operator.redrive}
  - {at: 7s, fault: operator.close, account: 1}
  - {at: 13s, fault: operator.write-off}
  - {at: 13500ms, fault: operator.lift-bar}
expect: {approved: 99%, p99: 500ms, drift: none, exercises: [operators-obeyed, exposure-adds-up]}
