name: unreachable-neighbours
about: One instance cannot reach the sink for good, so the other relays the events.
duration: 8s
instances: 2
with: [notify, sink]
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 5%}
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
  - {at: 1s, forever: true, fault: neighbours.outage, instance: 1}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [outbox-complete]}
