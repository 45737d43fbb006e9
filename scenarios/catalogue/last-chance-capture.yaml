name: last-chance-capture
about: Captures fail until three minutes before their holds expire. Each is still paid.
duration: 1m
worlds: [sim]
accounts: {count: 4}
service: {poll-every: 5s, switches-every: 4s}
switches: {rollout.hold-capture-percent: 100}
traffic: {rate: 0.3}
faults:
  - {for: 57m, fault: wallet.gateway-error, operation: capture}
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [holds-end, work-is-paced]}
