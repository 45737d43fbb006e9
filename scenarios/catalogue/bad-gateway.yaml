name: bad-gateway
about: A gateway's bare errors and garbled replies say nothing of what the wallet did.
duration: 7s
instances: 2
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
switches: {rollout.hold-capture-percent: 50}
faults:
  - {at: 1s, for: 5s, fault: wallet.gateway-error, share: 20%}
  - {at: 1s, for: 5s, fault: wallet.garbled-reply, share: 20%}
expect: {deadline-sli: 99%, approved: 75%, p99: 500ms, drift: none, exercises: [declined-is-free]}
