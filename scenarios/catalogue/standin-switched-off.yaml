name: standin-switched-off
about: Stand-in is switched off during an outage. The next sale is declined, although its instance has not yet read the switches.
duration: 8s
worlds: [sim]
instances: 1
accounts: {count: 1, balance: 200000}
switches:
  standin.enabled: true
  standin.currency: EUR
  standin.floor: 500
  standin.account-cap: 9000
  standin.account-count: 9
  standin.global-cap: 9000
sales:
  - {at: 1s, amount: 100}
  - {at: 4s, amount: 100}
  - {at: 5010ms, amount: 100}
faults:
  - {at: 3s, for: 4s, fault: wallet.unavailable}
  - {at: 5s, fault: switches.set, set: {standin.enabled: false}}
expect: {drift: none, exercises: [standin-limits]}
