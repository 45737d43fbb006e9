name: odd-holds
about: One hold ends while its reply is in doubt. Another is cut short, and expires while no work can be claimed.
duration: 2m
worlds: [sim]
instances: 1
accounts: {count: 2, balance: 10000}
service: {reap-every: 2s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, amount: 100}
  - {at: 10s, account: 2, amount: 200}
  - {at: 80s, amount: 300}
faults:
  - {on: {sale: 1, call: hold}, fault: wallet.lose-reply}
  - {on: {sale: 1, call: lookup, when: before}, fault: wallet.expire-holds}
  - {at: 9s, for: 2s, fault: wallet.short-holds, delay: 5s}
  - {at: 9s, for: 12s, fault: ledger.outage, operation: claim}
expect: {approved: 65%, p99: 900ms, drift: none, exercises: [holds-end]}
