name: refunds-broken-for-good
about: Credits to one account fail for ever. Every sale, and every other refund, goes through.
duration: 1m
worlds: [sim]
accounts: {count: 10}
traffic: {rate: 5, reversals: 30%}
faults:
  - {at: 5s, forever: true, fault: wallet.gateway-error, operation: credit, account: 1}
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [no-stray-credit, work-is-paced]}
