name: cutover
about: The hold cohort grows from 0 to 1, 10, 50 and 100% under load.
duration: 40s
instances: 2
accounts: {count: 1000, balance: 200000}
traffic: {rate: 100, reversals: 5%}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
faults:
  - {at: 6s, fault: switches.set, set: {rollout.hold-capture-percent: 1}}
  - {at: 12s, fault: switches.set, set: {rollout.hold-capture-percent: 10}}
  - {at: 18s, fault: switches.set, set: {rollout.hold-capture-percent: 50}}
  - {at: 34s, fault: switches.set, set: {rollout.hold-capture-percent: 100}}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [holds-end, kill-switch]}
