name: short-holds
about: A slow wallet grants holds far less time than was asked. Each is captured before it ends.
duration: 10s
accounts: {count: 500, balance: 200000}
traffic: {rate: 60}
service: {async-permits: 2}
switches: {rollout.hold-capture-percent: 100}
faults:
  - {fault: wallet.short-holds, delay: 30s}
  - {for: 1m, fault: wallet.latency, operation: capture, delay: 200ms}
worlds: [sim]
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [holds-end]}
