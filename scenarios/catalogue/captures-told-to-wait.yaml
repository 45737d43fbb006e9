name: captures-told-to-wait
about: One capture waits for a permit, which is no backlog. Later the wallet asks captures to wait for most of their holds' life.
duration: 20s
worlds: [sim]
instances: 1
accounts: {count: 4, balance: 200000}
service: {async-permits: 1, hold-ttl: 2m, switches-every: 500ms, max-attempts: 2, backoff-max: 1s, reap-every: 5s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, account: 1, amount: 100}
  - {at: 1s, account: 2, amount: 100}
  - {at: 2500ms, account: 3, amount: 100}
  - {at: 10s, account: 1, amount: 100}
  - {at: 11s, account: 4, amount: 100}
faults:
  - {at: 0s, for: 2s, fault: wallet.latency, operation: capture, delay: 1800ms}
  - {at: 9s, for: 5s, fault: wallet.rate-limit, operation: capture, rate: 0.1, delay: 100s}
expect: {approved: 100%, drift: none, exercises: [holds-end]}
