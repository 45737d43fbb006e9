name: hour-outage
about: With default settings, refunds due at the start of an hour's outage are all paid after it.
duration: 62m
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 2, reversals: 30%}
worlds: [sim]
faults:
  - {at: 20s, for: 40s, fault: wallet.lose-reply, share: 40%}
  - {at: 1m, for: 1h, fault: wallet.unavailable}
expect: {deadline-sli: 99%, p99: 500ms, drift: none, exercises: [no-stray-credit, comes-to-rest]}
