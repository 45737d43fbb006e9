# Shrunk by the search from the planted bug absence-final-at-once.
name: refusal-before-landing
about: A stand-in's second posting is refused before its first has landed. That refusal is not final.
duration: 5.64s
service: {backoff-max: 50ms, max-attempts: 100, breaker-min-calls: 100}
switches: {standin.account-cap: 9000, standin.account-count: 9, standin.currency: EUR, standin.enabled: true, standin.floor: 2500, standin.global-cap: 20000}
sales:
  - {at: 1s, amount: 1000}
  - {at: 1.54s, amount: 100}
faults:
  - {at: 1.423s, for: 3s, fault: wallet.unavailable}
  - {at: 4s, for: 2s, fault: wallet.late-landing, operation: debit, delay: 10s}
  - {at: 5s, for: 4s, fault: wallet.block-account, account: 1}
