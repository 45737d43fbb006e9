name: gone-sink
about: The sink answers 410, and hears nothing for five minutes.
duration: 5s
accounts: {count: 50, balance: 200000}
traffic: {rate: 10}
faults:
  - {at: 1s, for: 2s, fault: sink.gone}
expect: {deadline-sli: 100%, approved: 99%, p99: 500ms, drift: none, exercises: [outbox-complete]}
