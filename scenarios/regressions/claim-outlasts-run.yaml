name: claim-outlasts-run
about: One instance's claim is delayed until long after the other has made the refund. The run waits for it, so its hit is recorded.
seed: 259202401892197
duration: 5s
instances: 2
service: {claim-lease: 4s}
sales:
  - {at: 4s, amount: 1000, reverse: 7s}
faults:
  - {on: {sale: 1, call: claim}, fault: ledger.latency, delay: 19s}
  - {on: {sale: 1, call: claim, when: after}, fault: ledger.latency, delay: 10s}
