name: slow-wallet-healthy-fraud
about: A slow wallet fills its own bulkhead and not the fraud check's.
duration: 6s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 5%}
with: [fraud]
wallet: {disconnect: abandon}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
  decision-permits: 4
  fraud-permits: 8
faults:
  - {at: 1s, for: 3s, fault: wallet.latency, delay: 3s}
expect: {deadline-sli: 99%, approved: 15%, p99: 2s, drift: none, exercises: [outcomes-have-cause]}
