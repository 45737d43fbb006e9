name: unreadable-reversal
about: The database fails only the reads of a reversal. Its till is told to try again, and never that there is no such reversal.
duration: 4s
worlds: [sim]
traffic: {rate: 2, reversals: 100%}
faults:
  - {at: 0s, for: 9s, fault: ledger.outage, operation: reversal}
expect: {drift: none, exercises: [replies-are-true, reversed-is-whole]}
