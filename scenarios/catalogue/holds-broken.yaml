name: holds-broken
about: Only holds go unanswered, on default settings. Every direct debit is still approved.
duration: 30s
worlds: [sim]
accounts: {count: 500, balance: 200000}
traffic: {rate: 100}
switches: {rollout.hold-capture-percent: 90}
faults:
  - {at: 5s, fault: wallet.latency, operation: hold, delay: 5s}
expect: {deadline-sli: 100%, approved: 90%, p99: 1.5s, drift: none, exercises: [outcomes-have-cause]}
