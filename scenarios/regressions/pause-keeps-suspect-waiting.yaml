name: pause-keeps-suspect-waiting
about: A 429 pauses one account's lookups for a minute. Another account, on which the breaker has opened, still probes it and gets its refund.
seed: 2
duration: 4s
with: [fraud]
traffic: {reversals: 20%}
service: {breaker-min-calls: 2, breaker-open-max: 6s, settle-window: 2s}
sales:
  - {at: 0s, amount: 860, reverse: 1.073268ms}
  - {at: 0s, amount: 610, reverse: 2.046242ms}
  - {at: 1s, account: 12, amount: 1934, reverse: 1.657017766s}
  - {at: 2s, amount: 161}
faults:
  - {at: 2s, for: 4s, fault: wallet.rate-limit, delay: 1m30s, rate: 1}
  - {at: 3s, for: 2s, fault: wallet.outage}
