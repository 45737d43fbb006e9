name: ten-stuck-accounts
about: The captures of ten accounts are refused. The trouble is then not their own, and an eleventh account pays by direct debit.
duration: 12s
worlds: [sim]
instances: 1
accounts: {count: 11, balance: 200000}
service: {revive-every: 10s, sweep-every: 1s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, account: 1, amount: 100}
  - {at: 1s, account: 2, amount: 100}
  - {at: 1s, account: 3, amount: 100}
  - {at: 1s, account: 4, amount: 100}
  - {at: 1s, account: 5, amount: 100}
  - {at: 1s, account: 6, amount: 100}
  - {at: 1s, account: 7, amount: 100}
  - {at: 1s, account: 8, amount: 100}
  - {at: 1s, account: 9, amount: 100}
  - {at: 1s, account: 10, amount: 100}
  - {at: 6s, account: 11, amount: 100}
faults:
  - {at: 0s, for: 8s, fault: wallet.invalid-request, operation: capture}
expect: {approved: 100%, drift: none, exercises: [holds-end]}
