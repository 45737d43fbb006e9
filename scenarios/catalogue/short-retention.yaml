name: short-retention
about: Events are deleted 30 s after their delivery, and none is lost.
duration: 4m
worlds: [sim]
with: [sink]
traffic: {rate: 3, reversals: 20%}
service: {event-retention: 30s}
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [outbox-complete]}
