# Shrunk by the search from a bug that it found.
name: cut-off-instance-rearms
about: An instance that can never reach the wallet keeps claiming a refused stand-in. The refusal still becomes final.
seed: 11
duration: 15s
instances: 2
accounts: {count: 3, balance: 999999999999}
service: {breaker-open: 2s, breaker-open-max: 2s, revive-every: 8s}
switches: {standin.account-cap: 9000, standin.account-count: 1, standin.currency: EUR, standin.enabled: true, standin.floor: 2500, standin.global-cap: 4000}
sales:
  - {at: 0s, amount: 999999999999}
  - {at: 14s, amount: 1000}
faults:
  - {at: 14s, for: 3s, fault: wallet.outage}
  - {at: 14s, forever: true, fault: wallet.outage, instance: 2}
