name: hot-account
about: One account asks for more than the wallet can give it. No other account's sale is declined.
duration: 8s
accounts: {count: 500, balance: 5000000}
traffic: {rate: 20}
service:
  settle-window: 6s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
faults:
  - {at: 1s, fault: wallet.bottleneck, account: 1, rate: 50}
  - {at: 1s, fault: till.surge, account: 1, rate: 70}
expect: {deadline-sli: 99%, approved: 80%, p99: 1.5s, drift: none, exercises: [outcomes-have-cause]}
