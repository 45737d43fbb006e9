name: defaulters
about: Neither an account last seen short of funds, nor one with an unrecovered stand-in, stands in.
duration: 3m
worlds: [sim]
accounts: {count: 3, balance: 1000}
switches:
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 5000
  standin.account-cap: 9000
  standin.account-count: 3
  standin.global-cap: 100000
sales:
  - {at: 1s, account: 1, amount: 100}
  - {at: 1s, account: 2, amount: 100}
  - {at: 1s, account: 3, amount: 100}
  - {at: 2s, account: 1, amount: 2000}
  - {at: 11s, account: 1, amount: 100}
  - {at: 12s, account: 2, amount: 2000}
  - {at: 2m, account: 2, amount: 100}
  - {at: 151s, account: 2, amount: 100}
  - {at: 152s, account: 3, amount: 100}
faults:
  - {at: 10s, for: 5s, fault: wallet.unavailable}
  - {at: 150s, for: 5s, fault: wallet.unavailable}
expect: {deadline-sli: 100%, approved: 65%, p99: 500ms, drift: none, exercises: [standin-limits]}
