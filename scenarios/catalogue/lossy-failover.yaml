name: lossy-failover
about: A lagging standby is promoted under load, and the sink has missed the last sales. The runbook puts the books right.
duration: 20s
instances: 2
with: [sink]
accounts: {count: 20, balance: 200000}
traffic: {rate: 15, reversals: 20%}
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
  - {at: 2s, for: 5s, fault: ledger.lossy-failover}
  - {at: 5s, for: 3s, fault: sink.outage}
expect: {drift: none, exercises: [recovery-is-whole, approved-is-paid]}
