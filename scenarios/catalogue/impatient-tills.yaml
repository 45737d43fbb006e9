name: impatient-tills
about: A crowd of tills gives the wallet too little time. The patient sales after them are approved.
duration: 5s
worlds: [sim]
accounts: {count: 8, balance: 200000}
service: {breaker-min-calls: 5}
sales:
  - {at: 1000ms, account: 1, amount: 100, deadline: 300ms}
  - {at: 1010ms, account: 2, amount: 100, deadline: 300ms}
  - {at: 1020ms, account: 3, amount: 100, deadline: 300ms}
  - {at: 1030ms, account: 4, amount: 100, deadline: 300ms}
  - {at: 1040ms, account: 5, amount: 100, deadline: 300ms}
  - {at: 1050ms, account: 6, amount: 100, deadline: 300ms}
  - {at: 1060ms, account: 7, amount: 100, deadline: 300ms}
  - {at: 1070ms, account: 8, amount: 100, deadline: 300ms}
  - {at: 2s, account: 1, amount: 2500}
  - {at: 3s, account: 8, amount: 2500}
faults:
  - {fault: wallet.latency, delay: 400ms}
expect: {drift: none, exercises: [outcomes-have-cause]}
