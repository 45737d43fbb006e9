name: many-shops
about: Three shops use the same odd keys in two currencies, spell their requests in every way, and send improper ones.
duration: 10s
instances: 2
with: [fraud, notify, sink]
accounts: {count: 20, balance: 200000}
other-currencies: [JPY]
tills: {scopes: 3, quirks: true}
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
  - {at: 5s, fault: operator.reverse}
expect: {deadline-sli: 99%, approved: 99%, p99: 500ms, drift: none, exercises: [replies-are-true, well-formed, neighbours-told]}
