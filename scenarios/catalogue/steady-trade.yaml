name: steady-trade
about: Ordinary trade, a fifth of it on holds. The gate compares two binaries on it, so it has no objectives of its own.
duration: 5s
accounts: {count: 100, balance: 200000}
traffic: {rate: 60, reversals: 2%}
service: {settle-window: 1s}
switches: {rollout.hold-capture-percent: 20}
expect: {drift: none, exercises: [approved-is-paid, holds-end]}
