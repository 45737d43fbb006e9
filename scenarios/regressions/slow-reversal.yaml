# Shrunk by the search from a bug that it found.
name: slow-reversal
about: Each call to the database takes 450 ms, the check of the till's key too. A reversal is still answered within 3 s.
seed: 2
duration: 5s
sales:
  - {at: 4s, amount: 2000, reverse: -1ms}
faults:
  - {at: 4s, for: 4s, fault: ledger.latency, delay: 450ms}
