name: refunds-broken-then-outage
about: A few refunds always fail. After a short outage, they keep no breaker open.
duration: 4m
worlds: [sim]
accounts: {count: 20, balance: 200000000}
traffic: {rate: 10, reversals: 1%}
faults:
  - {fault: wallet.gateway-error, operation: credit}
  - {at: 30s, for: 7s, fault: wallet.outage}
expect: {deadline-sli: 100%, approved: 90%, p99: 500ms, drift: none, exercises: [outcomes-have-cause]}
