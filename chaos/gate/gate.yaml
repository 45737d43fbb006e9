# What `ledgerlab gate` runs.
catalogue: true
search: {seeds: [1, 2], runs: 5000, postgres-runs: 500}
postgres-catalogue: true
conformance: true
contract: true
live:
  - {scenario: baseline, deadline-sli: 99.9%}
  - {scenario: standin-outage, deadline-sli: 99.9%}
  - {scenario: lost-replies, deadline-sli: 99%}
  - {scenario: landing-in-window, deadline-sli: 99%}
  - {scenario: landing-beyond-window, deadline-sli: 99%}
  - {scenario: wallet-outage, deadline-sli: 99.9%}
  - {scenario: kill-mid-request, deadline-sli: 80%}
  - {scenario: pause-past-sweeper, deadline-sli: 50%}
  - {scenario: rolling-restart, deadline-sli: 100%}
  - {scenario: ledger-outage}
  - {scenario: ledger-lost-acks}
  - {scenario: double-submit, deadline-sli: 99.9%}
  - {scenario: early-reversal, deadline-sli: 99%}
  - {scenario: capture-races-reversal, deadline-sli: 99%}
  - {scenario: kill-switch, deadline-sli: 99.9%}
  - {scenario: cap-race, deadline-sli: 99%}
  - {scenario: count-race}
  - {scenario: blocked-refund, deadline-sli: 99%}
  - {scenario: sink-outage, deadline-sli: 90%}
  - {scenario: crowded-commits}
  - {scenario: operator-steps}
  - {scenario: revoked-key}
  - {scenario: parked-events}
  - {scenario: silent-database}
  - {scenario: lost-instance}
  - {scenario: collections}
  - {scenario: restored-backup}
  - {scenario: upgrade}
compare:
  scenarios: [steady-trade]
  rounds: 4
  tolerance: {approved: 0.5%, p50: 20ms, p99: 100ms}
docker:
  - {scenario: ledger-failover}
  - {scenario: stalled-standby}
