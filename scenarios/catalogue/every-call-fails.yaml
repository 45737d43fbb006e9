name: every-call-fails
about: Every kind of follow-up work is waiting when the wallet goes down, and all of it is done afterwards.
duration: 20s
worlds: [sim]
accounts: {count: 30}
service: {settle-window: 5s}
switches: {rollout.hold-capture-percent: 50, standin.enabled: true, standin.currency: EUR, standin.floor: 5000, standin.account-cap: 90000, standin.account-count: 9, standin.global-cap: 900000}
traffic: {rate: 40, reversals: 60%}
faults:
  - {at: 5s, for: 1m, fault: wallet.unavailable, operation: release}
  - {at: 5s, for: 2s, fault: wallet.latency, operation: capture, delay: 1500ms}
  - {at: 5s, for: 4s, fault: wallet.lose-request, share: 30%}
  - {at: 9s, for: 1m, fault: wallet.unavailable}
expect: {deadline-sli: 100%, approved: 65%, p99: 1.5s, drift: none, exercises: [work-is-paced, standin-limits]}
