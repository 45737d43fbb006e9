name: reversal-races-collection
about: A till reverses a sale while the debit of its collection is still on its way. The reversal must wait for that.
duration: 70s
worlds: [sim]
service: {settle-window: 10s, audit-after: 20s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, amount: 100, reverse: 61s}
faults:
  - {at: 0s, for: 3s, fault: wallet.unavailable, operation: capture}
  - {at: 2s, fault: wallet.expire-holds}
  - {at: 60s, fault: operator.collect}
  - {at: 60s, for: 5s, fault: wallet.late-landing, operation: debit, delay: 8s}
expect: {drift: none, exercises: [reversed-is-whole, operators-obeyed]}
