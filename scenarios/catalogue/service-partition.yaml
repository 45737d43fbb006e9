name: service-partition
about: An instance is cut off from tills, wallet and database under load.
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
  audit-after: 2s,5s,10s
faults:
  - {at: 1s, for: 3s, fault: wallet.latency, operation: debit, delay: 200ms}
  - {at: 2s, for: 4s, fault: service.partition, instance: 1}
expect: {deadline-sli: 50%, approved: 55%, exercises: [reversed-is-whole]}
