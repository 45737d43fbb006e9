# A scenario to start from. Change what you need, and delete the rest: only duration and traffic.rate are needed.
# `ledgerlab list` names every fault. Amounts are in minor units (cents), and rates are a second.
about: Traffic triples, the wallet slows down and loses some replies, and an instance is redeployed.
duration: 2m    # of the traffic; the run then waits for all work to end
instances: 2    # of the service, on one ledger
shops: 2        # each with a till key of its own
currencies: [EUR, USD]
accounts: {count: 500, balance: 1_000_000}

traffic:
  rate: 10 to 30    # or a steady 10, or 10 to 30 over 1m
  amount: {min: 100, max: 5000}
  reversals: 2%
  hot-accounts: {count: 2, share: 20%}    # two accounts get a fifth of the sales

tills:
  retry: {every: 200ms}    # also backoff: 2, attempts: 3, timeout: 1s

# Flags of `safeledger serve`, and switches that are in force from the start.
# service: {settle-window: 10s}
# switches: {rollout.hold-capture-percent: 50}

# A fault starts `at` a time (0s) and lasts `for` a time (until the traffic ends).
faults:
  - fault: wallet.latency
    delay: {p50: 30ms, p99: 100ms to 600ms}    # or 300ms, or 50ms to 300ms
  - {at: 30s, for: 20s, fault: wallet.lose-reply, share: 5%}
  - {at: 80s, for: 5s, fault: service.restart, instance: 1}

# The money is always judged. These are objectives besides.
expect:
  approved: 95%    # of the sales that the wallet would have paid
  p99: 2s
