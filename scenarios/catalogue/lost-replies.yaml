name: lost-replies
about: The wallet acts and its replies are lost, refunds' too.
duration: 8s
instances: 2
accounts: {count: 50, balance: 200000}
traffic: {rate: 20, reversals: 15%}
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
  - {at: 1s, for: 6s, fault: wallet.lose-reply, share: 35%}
expect: {deadline-sli: 99%, approved: 80%, p99: 2s, drift: none, exercises: [declined-is-free, no-stray-credit]}
