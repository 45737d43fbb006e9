name: hold-life-changes
about: The wallet grants one short hold among ordinary ones. For a minute after that, a burst of sales is kept from holds.
duration: 75s
worlds: [sim]
instances: 1
accounts: {count: 20, balance: 200000}
service: {async-permits: 2, hold-ttl: 1h}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, amount: 100}
  - {at: 2s, amount: 100}
  - {at: 3s, amount: 100}
  - {at: 70s, amount: 100}
faults:
  - {at: 1900ms, for: 500ms, fault: wallet.short-holds, delay: 8s}
  - {at: 4s, for: 100ms, fault: till.surge, rate: 100}
  - {at: 71s, for: 100ms, fault: till.surge, rate: 100}
  - {fault: wallet.latency, operation: capture, delay: 100ms}
expect: {approved: 100%, drift: none, exercises: [holds-end]}
