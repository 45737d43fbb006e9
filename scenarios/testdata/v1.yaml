name: v1
duration: 12s
instances: 2
with: [sink]
accounts: {count: 3, balance: 20000}
traffic: {rate: 2, reversals: 20%}
legacy: {rate: 0.5, top-ups: 0.2}
service: {settle-window: 5s}
switches: {rollout.hold-capture-percent: 50, standin.enabled: true, standin.currency: EUR, standin.floor: 3000, standin.account-cap: 9000, standin.account-count: 3, standin.global-cap: 20000}
faults:
  - {at: 2s, for: 2s, fault: wallet.late-landing, share: 50%, delay: 2s}
  - {at: 6s, for: 4s, fault: wallet.outage}
expect: {deadline-sli: 99%, drift: none}
