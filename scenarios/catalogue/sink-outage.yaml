name: sink-outage
about: The event sink goes down and the relaying instance is killed. Every event still arrives.
duration: 8s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 20%}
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
  - {at: 1s, for: 3s, fault: sink.outage}
  - {at: 2s, for: 1s, fault: service.kill, instance: 1}
  - {at: 5s, for: 1s, fault: service.kill, instance: 2}
expect: {deadline-sli: 90%, approved: 85%, drift: none, exercises: [outbox-complete]}
