name: legacy-race
about: Legacy systems drain the same few accounts.
duration: 6s
instances: 2
accounts: {count: 5, balance: 40000}
traffic: {rate: 20, reversals: 5%}
legacy: {rate: 10, top-ups: 10}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
switches: {rollout.hold-capture-percent: 50}
faults:
  - {at: 2s, for: 2s, fault: legacy.burst, rate: 60}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [conservation, outcomes-have-cause]}
