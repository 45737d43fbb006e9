name: rate-limit
about: The wallet admits half of the sales and answers 429 to the rest. That is no outage, so nothing stands in.
duration: 8s
accounts: {count: 20, balance: 2000000}
traffic: {rate: 40}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
switches:
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 5000
  standin.account-cap: 9000
  standin.account-count: 3
  standin.global-cap: 100000
faults:
  - {at: 1s, fault: wallet.rate-limit, rate: 20}
expect: {deadline-sli: 99%, approved: 55%, p99: 500ms, drift: none, exercises: [outcomes-have-cause]}
