name: upgrade
about: The ledger is migrated and the instances are rolled to the new release and back, with holds, refunds and stand-ins open.
duration: 24s
instances: 2
accounts: {count: 30, balance: 500000}
traffic: {rate: 20, reversals: 15%}
with: [fraud, notify, sink]
service:
  settle-window: 2s
  stale-after: 1s
  sweep-every: 500ms
  claim-lease: 3s
  backoff-max: 1s
  revive-every: 2s
  breaker-open: 1s
  breaker-open-max: 2s
switches:
  rollout.hold-capture-percent: 50
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 5000
  standin.account-cap: 50000
  standin.account-count: 20
  standin.global-cap: 1000000
faults:
  # The previous release leaves captures, refunds and stand-ins for the new one to finish.
  - {at: 4s, for: 3s, fault: wallet.unavailable, operation: capture}
  - {at: 4s, for: 4s, fault: wallet.unavailable, operation: credit}
  - {at: 5s, for: 3s, fault: wallet.unavailable}
  - {at: 6s, fault: service.upgrade, instance: 1}
  - {at: 8s, for: 4s, fault: wallet.lose-reply, share: 15%}
  - {at: 11s, fault: service.upgrade, instance: 2}
  - {at: 13s, for: 500ms, fault: service.kill, instance: 1}
  # The new release does the same for the previous one.
  - {at: 15s, for: 3s, fault: wallet.unavailable, operation: capture}
  - {at: 15s, for: 3s, fault: wallet.unavailable, operation: credit}
  - {at: 16s, for: 3s, fault: wallet.unavailable}
  - {at: 17s, fault: service.rollback, instance: 1}
  - {at: 19s, fault: service.rollback, instance: 2}
  - {at: 22s, fault: switches.set, set: {rollout.kill-switch: true}}
expect: {deadline-sli: 98%, approved: 80%, p99: 2.5s, drift: none, exercises: [holds-end, no-stray-credit, standin-limits, outbox-complete]}
