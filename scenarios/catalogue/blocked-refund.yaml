name: blocked-refund
about: Refunds are refused while accounts are blocked, go DEAD, and are paid afterwards.
duration: 8s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 60%}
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
  - {at: 2s, for: 4s, fault: wallet.block-account, share: 50%}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [no-stray-credit]}
