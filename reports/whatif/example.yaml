# What would stand-in save, and lose, if the wallet went down?
#   ledgerlab exposure --what-if THIS-FILE
# These assumptions are made up: put in your own, or add --database-url to take them from your ledger.

currency: EUR
outages: [10m]          # those that the loss budget must cover; their losses are added up
sales-rate: 5           # sales a second
accounts: 5000          # that might shop during an outage
repeat-customers: 5%    # of sales are by someone who bought in the last 10 minutes, beyond what chance gives
known-accounts: 80%     # approved by the wallet in the last 30 days: only these can stand in
baskets:                # sale amounts, even within each band
  - {share: 60%, min: EUR 2.00, max: EUR 15.00}
  - {share: 30%, min: EUR 15.00, max: EUR 50.00}
  - {share: 10%, min: EUR 50.00, max: EUR 150.00}
balances:               # when the outage starts
  - {share: 3%, min: EUR 0.00, max: EUR 20.00}
  - {share: 12%, min: EUR 20.00, max: EUR 200.00}
  - {share: 85%, min: EUR 200.00, max: EUR 2000.00}
legacy: {rate: 0.5, amount: {min: EUR 5.00, max: EUR 100.00}}   # debits a second by other systems, over all accounts
drainers: 0.2%          # of customers notice the outage, and take all that they can on an empty account
margin: 25%             # what you earn on a saved sale

# Every combination of these is tried.
floors: [EUR 10.00, EUR 20.00, EUR 30.00, EUR 50.00, EUR 100.00]
global-caps: [EUR 5000.00, EUR 10000.00, EUR 20000.00, EUR 30000.00, EUR 50000.00]
account-caps: [EUR 100.00]
account-counts: [3]

loss-budget: EUR 1000.00
budget-risk: 2%         # the chance that you accept of losing more than the budget
seeds: 1000             # trials to choose a setting; as many again measure it
