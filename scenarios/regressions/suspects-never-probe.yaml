# Shrunk by the search from a bug that it found.
name: suspects-never-probe
about: The captures' breaker is half-open, and one account's calls get 400. The other accounts still get their turn.
seed: 5
duration: 4s
service: {breaker-open-max: 6s, max-attempts: 2, revive-every: 3s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 2s, amount: 1000}
  - {at: 2s, amount: 1000}
  - {at: 2s, account: 4, amount: 1000}
  - {at: 3s, account: 6, amount: 1000}
  - {at: 3.081s, account: 3, amount: 100}
faults:
  - {at: 1s, for: 25s, fault: wallet.gateway-error, operation: capture}
  - {at: 3.266s, for: 52s, fault: wallet.invalid-request}
