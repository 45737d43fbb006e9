name: picky-sink
about: The sink refuses some events, hangs on others, and asks for a pause. The rest are not held up.
duration: 12s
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
  - {at: 1s, for: 4s, fault: sink.refuse, share: 20%}
  - {at: 1s, for: 4s, fault: sink.latency, share: 10%, delay: 7s}
  - {at: 9s, for: 1s, fault: sink.throttle, delay: 3s}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [outbox-complete]}
