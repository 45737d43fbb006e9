# Shrunk by the search from the planted bug settle-window-from-intent.
name: slow-intent
about: The intent's acknowledgement is slow, so the debit leaves late. Its reversal must not close on absence meanwhile.
seed: 213082056185001
duration: 4s
service: {settle-window: 2s}
sales:
  - {at: 3s, amount: 500, reverse: 3ms}
faults:
  - {on: {sale: 1, call: begin, when: after}, fault: ledger.latency, delay: 2.162s}
