name: closed-collections
about: An operator closes two DEAD collections. One is later captured on its live hold, and the other's debit turns up in an audit.
duration: 80s
worlds: [sim]
with: [sink]
accounts: {count: 2, balance: 200000}
service: {settle-window: 2s, backoff-max: 1s, max-attempts: 2, audit-after: "5s,60s"}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, account: 1, amount: 100}
  - {at: 4s, account: 2, amount: 200}
faults:
  - {at: 0s, for: 25s, fault: wallet.invalid-request, operation: capture}
  - {at: 3s, fault: wallet.expire-holds}
  - {at: 10s, fault: operator.close}
  - {at: 12s, fault: operator.collect}
  - {at: 12s, for: 30s, fault: wallet.late-landing, operation: debit, delay: 40s}
  - {at: 24s, fault: operator.close}
  - {at: 30s, fault: operator.collect, account: 2}
expect: {drift: some, exercises: [operators-obeyed, drift-honest]}
