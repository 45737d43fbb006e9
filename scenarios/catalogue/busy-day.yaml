name: busy-day
about: Traffic ramps fivefold, the wallet's p99 creeps to 900 ms, and one instance is redeployed.
duration: 3m
instances: 3
shops: 3
currencies: [EUR, USD]
worlds: [sim]
traffic:
  rate: 5 to 25
  reversals: 2%
faults:
  - fault: wallet.latency
    delay: {p50: 40ms, p99: 200ms to 900ms}
  - fault: service.restart
    instance: 2
    at: 2m
    for: 10s
expect:
  approved: 99%
  p99: 1s
