name: restored-in-trouble
about: A dump is restored after a time of stand-ins, lost replies and refused refunds, of which the sink heard only some.
duration: 24s
instances: 2
with: [sink]
tills: {quirks: true, scopes: 2}
accounts: {count: 6, balance: 40000}
traffic: {rate: 8, reversals: 30%}
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
  audit-after: 2s,6s
switches:
  rollout.hold-capture-percent: 50
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 5000
  standin.account-cap: 9000
  standin.account-count: 3
  standin.global-cap: 30000
faults:
  - {at: 4s, for: 10s, fault: ledger.restore}
  - {at: 1s, for: 5s, fault: wallet.unavailable, operation: capture}
  - {at: 3s, for: 2s, fault: wallet.unavailable}
  - {at: 11s, for: 2s, fault: wallet.unavailable}
  - {at: 2s, for: 12s, fault: wallet.lose-reply, share: 20%}
  - {at: 3s, for: 8s, fault: wallet.block-account, account: 1}
  - {at: 4s, for: 11s, fault: sink.refuse, share: 40%}
  - {at: 12s, for: 3s, fault: sink.outage}
expect: {exercises: [recovery-is-whole]}
