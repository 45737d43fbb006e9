name: baseline
about: A healthy system, with reversals and an event sink.
duration: 6s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 10%}
with: [fraud, notify, sink]
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [approved-is-paid, reversed-is-whole, outbox-complete]}
