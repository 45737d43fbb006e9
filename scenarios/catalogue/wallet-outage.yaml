name: wallet-outage
about: The wallet refuses connections. Stand-in is off, so sales are declined.
duration: 9s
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
  - {at: 2s, for: 4s, fault: wallet.outage}
expect: {deadline-sli: 99%, approved: 20%, p99: 500ms, drift: none, exercises: [declined-is-free]}
