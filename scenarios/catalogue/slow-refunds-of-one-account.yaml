name: slow-refunds-of-one-account
about: One account's many slow refunds hold up neither captures nor other accounts' refunds.
duration: 40s
worlds: [sim]
accounts: {count: 30, balance: 5000000}
switches: {rollout.hold-capture-percent: 50}
traffic: {rate: 2, reversals: 100%}
faults:
  - {at: 1s, for: 4s, fault: till.surge, account: 1, rate: 60}
  - {for: 5m, fault: wallet.latency, operation: credit, delay: 1800ms, account: 1}
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [work-is-paced]}
