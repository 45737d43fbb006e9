name: invalid-requests
about: The wallet calls one account's requests invalid. They are declined at once, and nobody else notices.
duration: 5s
accounts: {count: 50, balance: 200000}
traffic: {rate: 10}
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
  - {fault: wallet.invalid-request, account: 1}
  - {at: 1s, for: 1s, fault: till.surge, account: 1, rate: 30}
expect: {deadline-sli: 99%, approved: 50%, p99: 500ms, drift: none, exercises: [outcomes-have-cause]}
