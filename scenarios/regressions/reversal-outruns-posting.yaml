# Shrunk by the search from the planted bug claim-arms-nothing.
name: reversal-outruns-posting
about: A stand-in is reversed while its posting is still on the way. The compensator must wait for it.
duration: 6s
service: {settle-window: 2s, backoff-max: 50ms, max-attempts: 100, breaker-min-calls: 100}
switches: {standin.account-cap: 9000, standin.account-count: 3, standin.currency: EUR, standin.enabled: true, standin.floor: 600, standin.global-cap: 4000}
sales:
  - {at: 1s, amount: 2000}
  - {at: 2s, amount: 500, reverse: 4.184s}
faults:
  - {at: 2s, for: 3s, fault: wallet.unavailable}
  - {at: 5s, for: 2s, fault: wallet.late-landing, operation: debit, delay: 2s}
