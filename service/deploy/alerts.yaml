# Prometheus alert rules for one SafeLedger deployment. Each has an entry in docs/runbook.md.
# Every instance reports the same ledger gauges, so those are taken with max and never summed.
groups:
  - name: safeledger
    rules:
      - alert: SafeLedgerDeadlineSLI
        expr: >-
          sum(rate(safeledger_payments_decided_total{within_deadline="false"}[5m]))
          / sum(rate(safeledger_payments_decided_total[5m])) > 0.01
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Over 1% of payments are decided later than 3 s."
          runbook: docs/runbook.md#safeledgerdeadlinesli
      # A request that was never decided is missing from the ratio above.
      - alert: SafeLedgerTillsTurnedAway
        expr: sum by (code) (rate(safeledger_till_problems_total{code=~"OUTCOME_UNKNOWN|OVERLOADED"}[2m])) > 0.1
        for: 3m
        labels: {severity: page}
        annotations:
          summary: "Tills keep getting 503."
          runbook: docs/runbook.md#safeledgertillsturnedaway
      # A breaker that is half-open and has had no call to try says nothing about the wallet.
      - alert: SafeLedgerBreakerOpen
        expr: safeledger_breaker_open_seconds > 120 unless max_over_time(safeledger_breaker_state[90s]) < 2
        labels: {severity: page}
        annotations:
          summary: "The wallet's breaker has not been closed for 2 minutes."
          runbook: docs/runbook.md#safeledgerbreakeropen
      - alert: SafeLedgerWorkersBreakerOpen
        expr: >-
          safeledger_call_breaker_open_seconds{caller="workers"} > 120
          unless max_over_time(safeledger_call_breaker_state[90s]) < 2
        labels: {severity: page}
        annotations:
          summary: "One kind of follow-up call has been failing for 2 minutes."
          runbook: docs/runbook.md#safeledgerworkersbreakeropen
      - alert: SafeLedgerHoldsDiverted
        expr: sum by (reason) (rate(safeledger_holds_diverted_total{reason!~"kill-switch|stale-switches"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Sales of the hold cohort keep going to direct debit."
          runbook: docs/runbook.md#safeledgerholdsdiverted
      - alert: SafeLedgerWalletRejectsRequests
        expr: sum by (operation) (increase(safeledger_wallet_invalid_requests_total[15m])) > 0
        labels: {severity: page}
        annotations:
          summary: "The wallet calls our requests invalid."
          runbook: docs/runbook.md#safeledgerwalletrejectsrequests
      - alert: SafeLedgerWalletRateLimit
        expr: sum by (operation) (rate(safeledger_wallet_rate_limited_total[2m])) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The wallet keeps answering 429."
          runbook: docs/runbook.md#safeledgerwalletratelimit
      - alert: SafeLedgerWalletSlow
        expr: >-
          sum by (operation) (rate(safeledger_wallet_slow_calls_total[5m]))
          / sum by (operation) (rate(safeledger_wallet_call_seconds_count[5m])) > 0.1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Over 10% of wallet calls are slow."
          runbook: docs/runbook.md#safeledgerwalletslow
      # Workers fill their own bulkhead whenever there is a backlog, so it is left out.
      - alert: SafeLedgerPoolNearFull
        expr: avg_over_time(safeledger_pool_in_use{pool!="wallet-async"}[5m]) / safeledger_pool_max > 0.8
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "A bulkhead or the database pool is over 80% in use."
          runbook: docs/runbook.md#safeledgerpoolnearfull
      # The range spans a revival, during which an item is briefly not DEAD.
      - alert: SafeLedgerDeadWork
        expr: max(max_over_time(safeledger_work_items{queue="dead"}[6m])) > 0
        labels: {severity: page}
        annotations:
          summary: "Money work is DEAD."
          runbook: docs/runbook.md#safeledgerdeadwork
      - alert: SafeLedgerOldOpenWork
        expr: >-
          max by (state) (safeledger_payments_open_oldest_seconds{state!="PENDING"}) > 900
          or max by (state) (safeledger_payments_open_oldest_seconds{state="PENDING"}) > 60
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: "A payment has been open for far longer than usual."
          runbook: docs/runbook.md#safeledgeroldopenwork
      # This gauge and the next count all history, so the alerts are on a rise.
      - alert: SafeLedgerDrift
        expr: max(safeledger_drifted_payments) > min(min_over_time(safeledger_drifted_payments[1h]))
        labels: {severity: page}
        annotations:
          summary: "A wallet call took effect after the settle window."
          runbook: docs/runbook.md#safeledgerdrift
      - alert: SafeLedgerCaptureFailed
        expr: max(safeledger_capture_failed_payments) > min(min_over_time(safeledger_capture_failed_payments[1h]))
        labels: {severity: page}
        annotations:
          summary: "An approved payment's hold ended uncaptured."
          runbook: docs/runbook.md#safeledgercapturefailed
      - alert: SafeLedgerWalletMismatch
        expr: sum(increase(safeledger_wallet_mismatches_total[15m])) > 0
        labels: {severity: page}
        annotations:
          summary: "The wallet shows another movement under one of our references."
          runbook: docs/runbook.md#safeledgerwalletmismatch
      - alert: SafeLedgerWalletForgot
        expr: sum(increase(safeledger_wallet_forgotten_total[15m])) > 0
        labels: {severity: page}
        annotations:
          summary: "The wallet no longer shows a movement that it confirmed."
          runbook: docs/runbook.md#safeledgerwalletforgot
      - alert: SafeLedgerShortHolds
        expr: sum(increase(safeledger_wallet_short_holds_total[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "The wallet grants holds less time than we ask for."
          runbook: docs/runbook.md#safeledgershortholds
      - alert: SafeLedgerExposureNearCap
        expr: max by (currency) (safeledger_standin_exposure) > 0.8 * max by (currency) (safeledger_standin_global_cap)
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "Stand-in exposure is over 80% of the global cap."
          runbook: docs/runbook.md#safeledgerexposurenearcap
      # Drop this rule if the service runs without --outbox-url.
      - alert: SafeLedgerOutboxLag
        expr: max(safeledger_outbox_oldest_seconds) > 300
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: "Events have waited over 5 minutes for their sink."
          runbook: docs/runbook.md#safeledgeroutboxlag
      - alert: SafeLedgerEventsStuck
        expr: max(safeledger_outbox_stuck) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The sink keeps refusing some events."
          runbook: docs/runbook.md#safeledgereventsstuck
      - alert: SafeLedgerLogLinesLost
        expr: increase(safeledger_log_lines_lost_total[15m]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "An instance's log is not being read, and is losing lines."
          runbook: docs/runbook.md#safeledgerloglineslost
      - alert: SafeLedgerSwitchesStale
        expr: safeledger_switches_age_seconds > 5
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: "An instance cannot read the switches, so it routes everything to direct debit."
          runbook: docs/runbook.md#safeledgerswitchesstale
      - alert: SafeLedgerLedgerDown
        expr: safeledger_ledger_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "An instance cannot read the ledger."
          runbook: docs/runbook.md#safeledgerledgerdown
      - alert: SafeLedgerLedgerUnfit
        expr: safeledger_ledger_unfit == 1
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The database answers, but no payment can safely commit."
          runbook: docs/runbook.md#safeledgerledgerunfit
      - alert: SafeLedgerLedgerFenced
        expr: max(safeledger_ledger_fenced) == 1
        for: 15s # An instance that starts during a lossless failover is fenced until the others have vouched.
        labels: {severity: page}
        annotations:
          summary: "The ledger may have gone back in time. No sale is decided until an operator resumes it."
          runbook: docs/runbook.md#safeledgerledgerfenced
      - alert: SafeLedgerLedgerCheckFailing
        expr: max by (check) (safeledger_ledger_check_failing) == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The database is set up or used in a way that puts payments at risk."
          runbook: docs/runbook.md#safeledgerledgercheckfailing
      - alert: SafeLedgerNoInstance
        expr: absent(safeledger_ledger_up)
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "No instance is being scraped, so no other alert can fire."
          runbook: docs/runbook.md#safeledgernoinstance
