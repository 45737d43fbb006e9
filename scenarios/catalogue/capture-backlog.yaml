name: capture-backlog
about: Holds arrive faster than ten every half second, and workers keep up.
duration: 30s
instances: 1
accounts: {count: 500, balance: 200000}
traffic: {rate: 100}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
  hold-ttl: 4s
  reap-every: 1s
  max-attempts: 2
  async-permits: 2
switches: {rollout.hold-capture-percent: 100}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [holds-end]}
