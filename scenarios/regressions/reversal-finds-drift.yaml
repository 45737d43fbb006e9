name: reversal-finds-drift
about: A posting lands after its stand-in was closed as unrecovered, and a reversal finds it before any audit.
duration: 20s
service: {settle-window: 2s, backoff-max: 50ms, audit-after: 10m}
switches: {standin.account-cap: 9000, standin.account-count: 9, standin.currency: EUR, standin.enabled: true, standin.floor: 2500, standin.global-cap: 20000}
sales:
  - {at: 1s, amount: 1000}
  - {at: 2s, amount: 100, reverse: 17s}
faults:
  - {on: {sale: 2, call: debit}, fault: wallet.unavailable}
  - {on: {sale: 2, call: debit, nth: 2}, fault: wallet.late-landing, delay: 15s}
  - {at: 3s, for: 13s, fault: wallet.block-account, account: 1}
expect: {drift: some}
