name: unclaimed-short-hold
about: A hold that the wallet cut short expires before any worker can claim it. Only the wallet's word books that.
duration: 2s
service: {reap-every: 1s}
switches: {rollout.hold-capture-percent: 100}
sales:
  - {at: 1s, amount: 100}
faults:
  - {for: 2s, fault: wallet.short-holds, delay: 3s}
  - {for: 10s, fault: ledger.outage, operation: claim}
expect: {exercises: [holds-end]}
