name: unreadable-switches
about: The switches cannot be read, though payments commit. The kill switch still takes effect within 5 s.
duration: 15s
accounts: {count: 20}
switches: {rollout.hold-capture-percent: 100}
traffic: {rate: 5}
faults:
  - {at: 2s, fault: ledger.outage, operation: sync}
  - {at: 3s, fault: switches.set, set: {rollout.kill-switch: true}}
expect: {deadline-sli: 100%, approved: 85%, drift: none, exercises: [kill-switch]}
