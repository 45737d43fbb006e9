name: refused-backlog
about: The sink comes back to a backlog, and refuses all of it for a while.
duration: 7s
worlds: [sim]
traffic: {rate: 100}
faults:
  - {for: 7s, fault: neighbours.outage}
  - {for: 15s, fault: sink.refuse}
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [outbox-complete]}
