# What `ledgerlab chaos` runs.
catalogue: true
search: {seeds: [1], runs: 3000, sample: true}
live:
  - {scenario: landing-beyond-window}
  - {scenario: baseline}
  - {scenario: slow-wallet}
  - {scenario: wallet-outage}
  - {scenario: lost-replies}
  - {scenario: landing-in-window}
  - {scenario: kill-mid-request}
  - {scenario: pause-past-sweeper}
  - {scenario: ledger-outage}
  - {scenario: double-submit}
  - {scenario: early-reversal}
  - {scenario: legacy-race}
  - {scenario: capture-races-reversal}
  - {scenario: cap-race}
