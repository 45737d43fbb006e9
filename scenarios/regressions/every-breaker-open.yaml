name: every-breaker-open
about: Each of the workers' five breakers is open at once, so nothing can be claimed. All the work is done afterwards.
duration: 10s
service: {breaker-min-calls: 1, breaker-open: 20s}
switches: {standin.account-cap: 9000, standin.account-count: 9, standin.currency: EUR, standin.enabled: true, standin.floor: 2500, standin.global-cap: 20000}
sales:
  - {at: 0s, amount: 100, reverse: 6s}
  - {at: 4s, amount: 200}
  - {at: 4s, amount: 300, reverse: 2s}
  - {at: 6s, amount: 400}
faults:
  - {at: 1s, fault: switches.set, set: {rollout.hold-capture-percent: 100}}
  - {fault: wallet.unavailable, operation: capture}
  - {at: 5s, fault: wallet.unavailable}
expect: {drift: none, exercises: [work-is-paced]}
