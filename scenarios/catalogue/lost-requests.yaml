name: lost-requests
about: Requests vanish on the way to the wallet.
duration: 6s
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
faults:
  - {at: 1s, for: 4s, fault: wallet.lose-request, share: 25%}
expect: {deadline-sli: 99%, approved: 65%, p99: 2s, drift: none, exercises: [declined-is-free, drift-honest]}
