name: lost-instance
about: One instance dies for good, and the other finishes its work.
duration: 8s
instances: 2
with: [sink]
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
switches: {rollout.hold-capture-percent: 50}
faults:
  - {at: 2s, for: 2s, fault: wallet.latency, delay: 200ms}
  - {at: 3s, forever: true, fault: service.kill, instance: 1}
expect: {approved: 85%, drift: none, exercises: [holds-end, outbox-complete]}
