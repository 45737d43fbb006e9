# What `ledgerlab gate` runs.
catalogue: true
search: {seeds: [1, 2], runs: 5000, postgres-runs: 500}
postgres-catalogue: true
conformance: true
contract: true
# Live runs start in this order. The long ones come first, and the heavy ones run beside those that mostly wait.
live:
  - {scenario: collections}
  - {scenario: operator-steps}
  - {scenario: cap-race, deadline-sli: 99%}
  - {scenario: standin-outage, deadline-sli: 99.9%}
  - {scenario: count-race}
  - {scenario: restored-backup}
  - {scenario: crowded-commits}
  - {scenario: upgrade}
  - {scenario: revoked-key}
  - {scenario: silent-database}
  - {scenario: lost-instance}
  - {scenario: landing-beyond-window, deadline-sli: 99%}
  - {scenario: blocked-refund, deadline-sli: 99%}
  - {scenario: sink-outage, deadline-sli: 90%}
  - {scenario: pause-past-sweeper, deadline-sli: 50%}
  - {scenario: lost-replies, deadline-sli: 99%}
  - {scenario: landing-in-window, deadline-sli: 99%}
  - {scenario: kill-switch, deadline-sli: 99.9%}
  - {scenario: kill-mid-request, deadline-sli: 80%}
  - {scenario: ledger-lost-acks}
  - {scenario: wallet-outage, deadline-sli: 99.9%}
  - {scenario: rolling-restart, deadline-sli: 100%}
  - {scenario: ledger-outage}
  - {scenario: capture-races-reversal, deadline-sli: 99%}
  - {scenario: early-reversal, deadline-sli: 99%}
  - {scenario: parked-events}
  - {scenario: double-submit, deadline-sli: 99.9%}
  - {scenario: baseline, deadline-sli: 99.9%}
compare:
  scenarios: [steady-trade]
  rounds: 4
  tolerance: {approved: 0.5%, p50: 20ms, p99: 100ms}
docker:
  - {scenario: ledger-failover}
  - {scenario: stalled-standby}
