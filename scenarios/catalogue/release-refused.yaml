name: release-refused
about: After a slow lookup, the wallet refuses to release a hold that is still live. The reversal stays open until it is released.
duration: 10s
worlds: [sim]
instances: 1
service: {claim-lease: 4s, revive-every: 5s, sweep-every: 1s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, amount: 500, reverse: 100ms}
faults:
  - {at: 0s, for: 9s, fault: wallet.unavailable, operation: capture}
  - {on: {sale: 1, call: lookup}, fault: wallet.latency, delay: 1500ms}
  - {at: 0s, for: 6s, fault: wallet.invalid-request, operation: release}
expect: {drift: none, exercises: [holds-end, reversed-is-whole]}
