name: work-outlasts-lease
about: A refund's two slow calls take longer than its lease. It is done once, while the wallet is still slow.
duration: 1m
worlds: [sim]
service: {claim-lease: 2100ms}
sales:
  - {at: 1s, amount: 2500, reverse: 2s}
faults:
  - {at: 2s, fault: wallet.latency, delay: 1800ms}
expect: {approved: 99%, p99: 500ms, drift: none, exercises: [comes-to-rest]}
