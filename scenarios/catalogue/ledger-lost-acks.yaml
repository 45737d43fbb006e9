name: ledger-lost-acks
about: The database commits, and its acknowledgements are lost.
duration: 8s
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
  - {at: 1s, for: 3s, fault: wallet.latency, operation: debit, delay: 200ms}
  - {at: 2s, for: 2s, fault: ledger.lose-ack, instance: 1}
expect: {approved: 70%, drift: none, exercises: [one-answer]}
