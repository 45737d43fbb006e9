name: work-given-up
about: A capture and a stand-in at exactly its caps go DEAD. An operator closes both, and writes the stand-in off before its audits.
duration: 90s
worlds: [sim]
instances: 1
accounts: {count: 2, balance: 10000}
service: {max-attempts: 2, backoff-max: 1s, settle-window: 2s, audit-after: "20s,40s", hold-ttl: 60s, reap-every: 5s}
switches:
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 500
  standin.account-cap: 500
  standin.account-count: 1
  standin.global-cap: 500
sales:
  - {at: 1s, amount: 100}
  - {at: 3s, amount: 500}
  - {at: 10s, account: 2, amount: 200}
faults:
  - {on: {sale: 2, call: debit}, fault: wallet.unavailable}
  - {on: {sale: 2, call: debit, nth: 2}, fault: wallet.invalid-request}
  - {at: 5s, fault: switches.set, set: {rollout.hold-capture-percent: 100}}
  - {at: 9s, for: 20s, fault: wallet.unavailable, operation: capture}
  - {at: 20s, fault: operator.close}
  - {at: 30s, fault: operator.write-off}
expect: {approved: 100%, p99: 500ms, drift: none, exercises: [operators-obeyed, standin-limits]}
