name: captures-broken
about: Only captures fail, on default settings. Every sale is still approved.
duration: 5m
worlds: [sim]
accounts: {count: 500, balance: 200000}
traffic: {rate: 5}
switches: {rollout.hold-capture-percent: 10}
faults:
  - {at: 1m, fault: wallet.gateway-error, operation: capture}
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [holds-end]}
