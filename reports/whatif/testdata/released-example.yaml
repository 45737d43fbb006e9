# What would stand-in save, and lose, if the wallet went down?
#   ledgerlab exposure --what-if THIS-FILE
# Amounts are in minor units, so 2500 is EUR 25.00. These assumptions are made up: put in your own.

currency: EUR
outages: [10m]          # those that the loss budget must cover; each is simulated, and they are added up
sales-rate: 5           # sales a second
accounts: 5000          # that might shop during an outage
known-accounts: 80%     # approved by the wallet in the last 30 days: only these can stand in
baskets:                # sale amounts, even within each band
  - {share: 60%, min: 200, max: 1500}
  - {share: 30%, min: 1500, max: 5000}
  - {share: 10%, min: 5000, max: 15000}
balances:               # when the outage starts
  - {share: 3%, min: 0, max: 2000}
  - {share: 12%, min: 2000, max: 20000}
  - {share: 85%, min: 20000, max: 200000}
legacy: {rate: 0.5, amount: {min: 500, max: 10000}}   # debits a second by other systems, over all accounts

# Every combination of these is tried.
floors: [1000, 2000, 3000, 5000, 10000]
global-caps: [500000, 1000000, 2000000, 3000000, 5000000]
account-caps: [10000]
account-counts: [3]

loss-budget: 75000
seeds: 20
