name: collection-audited-early
about: A refused collection had its first audit at once, and not at the time that the schedule gives.
duration: 33s
service: {settle-window: 10s}
switches: {standin.account-cap: 1500, standin.account-count: 1, standin.currency: EUR, standin.enabled: true, standin.floor: 1000, standin.global-cap: 4000}
sales:
  - {at: 0s, amount: 2000}
  - {at: 8s, amount: 500}
faults:
  - {at: 8s, for: 382ms, fault: wallet.unavailable}
  - {at: 8s, for: 54s, fault: wallet.block-account, account: 1}
  - {at: 32s, fault: operator.collect}
