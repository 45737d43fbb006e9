name: restart-during-delivery
about: An instance stops while the sink has its event. The next one delivers it.
duration: 3s
sales:
  - {at: 0s, amount: 100}
faults:
  - {for: 3s, fault: sink.latency, delay: 4s}
  - {at: 700ms, for: 3s, fault: service.restart}
expect: {exercises: [outbox-complete]}
