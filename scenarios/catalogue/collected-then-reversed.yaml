name: collected-then-reversed
about: An expired hold is collected, though not twice while the collection is open or DEAD. Its till then reverses it, and the debit is refunded.
duration: 30s
worlds: [sim]
instances: 1
service: {settle-window: 2s, backoff-max: 1s, max-attempts: 2, revive-every: 10s, sweep-every: 1s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, amount: 500, reverse: 25s}
faults:
  - {on: {sale: 1, call: capture}, fault: wallet.expire-holds}
  - {at: 4s, for: 6s, fault: wallet.unavailable, operation: debit}
  - {at: 5s, fault: operator.collect}
  - {at: 5001ms, fault: operator.collect}
  - {at: 9s, fault: operator.collect}
expect: {drift: none, exercises: [operators-obeyed, reversed-is-whole]}
