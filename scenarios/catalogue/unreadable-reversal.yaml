name: unreadable-reversal
about: The database fails only the reads of a reversal. Its till is told to try again, and never that there is no such reversal.
duration: 6s
worlds: [sim]
sales:
  - {at: 1s, amount: 500, reverse: 500ms}
faults:
  - {at: 0s, for: 5s, fault: ledger.outage, operation: reversal}
expect: {drift: none, exercises: [replies-are-true, reversed-is-whole]}
