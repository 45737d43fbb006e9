name: parked-events
about: The sink refuses events with several errors. An operator parks those of one error, and redrives them.
duration: 4s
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
  - {fault: sink.refuse, share: 50%}
  - {at: 2500ms, fault: operator.park-events}
expect: {approved: 99%, p99: 500ms, drift: none, exercises: [outbox-complete]}
