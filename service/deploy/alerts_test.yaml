# promtool test rules alerts_test.yaml
# Series have one value a minute. Each alert is seen quiet near its threshold, and then firing.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'safeledger_payments_decided_total{within_deadline="true"}', values: 0+1000x30}
      - {series: 'safeledger_payments_decided_total{within_deadline="false"}', values: 0+5x10 70+20x19}
    alert_rule_test:
      - {alertname: SafeLedgerDeadlineSLI, eval_time: 10m}
      - alertname: SafeLedgerDeadlineSLI
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Over 1% of payments are decided later than 3 s."
              runbook: docs/runbook.md#safeledgerdeadlinesli
  - interval: 1m
    input_series:
      - {series: 'safeledger_till_problems_total{code="BAD_REQUEST"}', values: 0+600x30}
      - {series: 'safeledger_till_problems_total{code="OVERLOADED"}', values: 0+1x10 70+60x19}
    alert_rule_test:
      - {alertname: SafeLedgerTillsTurnedAway, eval_time: 10m}
      - alertname: SafeLedgerTillsTurnedAway
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: page, code: OVERLOADED}
            exp_annotations:
              summary: "Tills keep getting 503."
              runbook: docs/runbook.md#safeledgertillsturnedaway
  - interval: 1m
    input_series:
      - {series: 'safeledger_breaker_open_seconds{instance="a"}', values: 0+60x5}
      - {series: 'safeledger_breaker_state{instance="a"}', values: 2x5}
      - {series: 'safeledger_breaker_open_seconds{instance="idle"}', values: 0+60x5}
      - {series: 'safeledger_breaker_state{instance="idle"}', values: 2 1x4}
    alert_rule_test:
      - {alertname: SafeLedgerBreakerOpen, eval_time: 2m}
      - alertname: SafeLedgerBreakerOpen
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: "The wallet's breaker has not been closed for 2 minutes."
              runbook: docs/runbook.md#safeledgerbreakeropen
  - interval: 1m
    input_series:
      - {series: 'safeledger_wallet_call_seconds_count{operation="debit"}', values: 0+100x30}
      - {series: 'safeledger_wallet_slow_calls_total{operation="debit"}', values: 0+5x10 80+30x19}
    alert_rule_test:
      - {alertname: SafeLedgerWalletSlow, eval_time: 10m}
      - alertname: SafeLedgerWalletSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, operation: debit}
            exp_annotations:
              summary: "Over 10% of wallet calls are slow."
              runbook: docs/runbook.md#safeledgerwalletslow
  - interval: 1m
    input_series:
      - {series: 'safeledger_pool_max{pool="wallet-decision"}', values: 40x30}
      - {series: 'safeledger_pool_in_use{pool="wallet-decision"}', values: 32x10 38x19}
      - {series: 'safeledger_pool_max{pool="wallet-async"}', values: 8x30}
      - {series: 'safeledger_pool_in_use{pool="wallet-async"}', values: 8x30}
    alert_rule_test:
      - {alertname: SafeLedgerPoolNearFull, eval_time: 10m}
      - alertname: SafeLedgerPoolNearFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, pool: wallet-decision}
            exp_annotations:
              summary: "A bulkhead or the database pool is over 80% in use."
              runbook: docs/runbook.md#safeledgerpoolnearfull
  - interval: 1m
    input_series:
      - {series: 'safeledger_work_items{queue="work"}', values: 50x20}
      - {series: 'safeledger_work_items{queue="dead"}', values: 0x5 1x4 0 1x4}
    alert_rule_test:
      - {alertname: SafeLedgerDeadWork, eval_time: 5m}
      - alertname: SafeLedgerDeadWork
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Money work is DEAD."
              runbook: docs/runbook.md#safeledgerdeadwork
  - interval: 1m
    input_series:
      - {series: 'safeledger_payments_open_oldest_seconds{state="REVERSAL_PENDING"}', values: 0+60x30}
      - {series: 'safeledger_payments_open_oldest_seconds{state="PENDING"}', values: 2x30}
    alert_rule_test:
      - {alertname: SafeLedgerOldOpenWork, eval_time: 15m}
      - alertname: SafeLedgerOldOpenWork
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, state: REVERSAL_PENDING}
            exp_annotations:
              summary: "A payment has been open for far longer than usual."
              runbook: docs/runbook.md#safeledgeroldopenwork
  - interval: 1m
    input_series:
      - {series: 'safeledger_drifted_payments{instance="a"}', values: 3x10 4x10}
    alert_rule_test:
      - {alertname: SafeLedgerDrift, eval_time: 10m}
      - alertname: SafeLedgerDrift
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "A wallet call took effect after the settle window."
              runbook: docs/runbook.md#safeledgerdrift
  - interval: 1m
    input_series:
      - {series: 'safeledger_capture_failed_payments{instance="a"}', values: 3x10 4x10}
    alert_rule_test:
      - {alertname: SafeLedgerCaptureFailed, eval_time: 10m}
      - alertname: SafeLedgerCaptureFailed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "An approved payment's hold ended uncaptured."
              runbook: docs/runbook.md#safeledgercapturefailed
  - interval: 1m
    input_series:
      - {series: 'safeledger_wallet_mismatches_total{instance="a"}', values: 0x10 1x10}
    alert_rule_test:
      - {alertname: SafeLedgerWalletMismatch, eval_time: 10m}
      - alertname: SafeLedgerWalletMismatch
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "The wallet shows another movement under one of our references."
              runbook: docs/runbook.md#safeledgerwalletmismatch
  - interval: 1m
    input_series:
      - {series: 'safeledger_standin_exposure{instance="a",currency="EUR"}', values: 0+100x12}
      - {series: 'safeledger_standin_exposure{instance="b",currency="EUR"}', values: 0+100x12}
      - {series: 'safeledger_standin_global_cap{instance="a",currency="EUR"}', values: 1000x12}
    alert_rule_test:
      - {alertname: SafeLedgerExposureNearCap, eval_time: 8m}
      - alertname: SafeLedgerExposureNearCap
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, currency: EUR}
            exp_annotations:
              summary: "Stand-in exposure is over 80% of the global cap."
              runbook: docs/runbook.md#safeledgerexposurenearcap
  - interval: 1m
    input_series:
      - {series: 'safeledger_outbox_oldest_seconds{instance="a"}', values: 0+60x10}
    alert_rule_test:
      - {alertname: SafeLedgerOutboxLag, eval_time: 5m}
      - alertname: SafeLedgerOutboxLag
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Events have waited over 5 minutes for their sink."
              runbook: docs/runbook.md#safeledgeroutboxlag
  - interval: 1m
    input_series:
      - {series: 'safeledger_switches_age_seconds{instance="a"}', values: 2 6 2 2 60+60x5}
    alert_rule_test:
      - {alertname: SafeLedgerSwitchesStale, eval_time: 2m}
      - alertname: SafeLedgerSwitchesStale
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations:
              summary: "An instance cannot read the switches, so it routes everything to direct debit."
              runbook: docs/runbook.md#safeledgerswitchesstale
  - interval: 1m
    input_series:
      - {series: 'safeledger_ledger_up{instance="a"}', values: 1 0 1 1 0x5}
    alert_rule_test:
      - {alertname: SafeLedgerLedgerDown, eval_time: 2m}
      - alertname: SafeLedgerLedgerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: "An instance cannot read the ledger."
              runbook: docs/runbook.md#safeledgerledgerdown
  - interval: 1m
    input_series:
      - {series: 'safeledger_ledger_up{instance="a"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: SafeLedgerNoInstance, eval_time: 5m}
      - alertname: SafeLedgerNoInstance
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "No instance is being scraped, so no other alert can fire."
              runbook: docs/runbook.md#safeledgernoinstance
  - interval: 1m
    input_series:
      - {series: 'safeledger_call_breaker_open_seconds{caller="workers",operation="capture"}', values: 0+60x5}
      - {series: 'safeledger_call_breaker_state{caller="workers",operation="capture"}', values: 2x5}
      - {series: 'safeledger_call_breaker_open_seconds{caller="workers",operation="credit"}', values: 0+60x5}
      - {series: 'safeledger_call_breaker_state{caller="workers",operation="credit"}', values: 2 1x4}
    alert_rule_test:
      - {alertname: SafeLedgerWorkersBreakerOpen, eval_time: 2m}
      - alertname: SafeLedgerWorkersBreakerOpen
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: page, caller: workers, operation: capture}
            exp_annotations:
              summary: "One kind of follow-up call has been failing for 2 minutes."
              runbook: docs/runbook.md#safeledgerworkersbreakeropen
  - interval: 1m
    input_series:
      - {series: 'safeledger_holds_diverted_total{reason="kill-switch"}', values: 0+60x30}
      - {series: 'safeledger_holds_diverted_total{reason="capture-backlog"}', values: 0 5x11 10+5x18}
    alert_rule_test:
      - {alertname: SafeLedgerHoldsDiverted, eval_time: 11m}
      - alertname: SafeLedgerHoldsDiverted
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: ticket, reason: capture-backlog}
            exp_annotations:
              summary: "Sales of the hold cohort keep going to direct debit."
              runbook: docs/runbook.md#safeledgerholdsdiverted
  - interval: 1m
    input_series:
      - {series: 'safeledger_wallet_invalid_requests_total{operation="debit"}', values: 0x5 1x5}
    alert_rule_test:
      - {alertname: SafeLedgerWalletRejectsRequests, eval_time: 5m}
      - alertname: SafeLedgerWalletRejectsRequests
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: page, operation: debit}
            exp_annotations:
              summary: "The wallet calls our requests invalid."
              runbook: docs/runbook.md#safeledgerwalletrejectsrequests
  - interval: 1m
    input_series:
      - {series: 'safeledger_wallet_rate_limited_total{operation="debit"}', values: 0 9x9 20+10x10}
    alert_rule_test:
      - {alertname: SafeLedgerWalletRateLimit, eval_time: 10m}
      - alertname: SafeLedgerWalletRateLimit
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: ticket, operation: debit}
            exp_annotations:
              summary: "The wallet keeps answering 429."
              runbook: docs/runbook.md#safeledgerwalletratelimit
  - interval: 1m
    input_series:
      - {series: 'safeledger_wallet_forgotten_total', values: 0x5 1x5}
    alert_rule_test:
      - {alertname: SafeLedgerWalletForgot, eval_time: 5m}
      - alertname: SafeLedgerWalletForgot
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "The wallet no longer shows a movement that it confirmed."
              runbook: docs/runbook.md#safeledgerwalletforgot
  - interval: 1m
    input_series:
      - {series: 'safeledger_wallet_short_holds_total', values: 0x5 1x5}
    alert_rule_test:
      - {alertname: SafeLedgerShortHolds, eval_time: 5m}
      - alertname: SafeLedgerShortHolds
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "The wallet grants holds less time than we ask for."
              runbook: docs/runbook.md#safeledgershortholds
  - interval: 1m
    input_series:
      - {series: 'safeledger_outbox_stuck', values: 3x5 0 2x15}
    alert_rule_test:
      - {alertname: SafeLedgerEventsStuck, eval_time: 12m}
      - alertname: SafeLedgerEventsStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "The sink keeps refusing some events."
              runbook: docs/runbook.md#safeledgereventsstuck
  - interval: 1m
    input_series:
      - {series: 'safeledger_log_lines_lost_total{instance="a"}', values: 0x5 40x5}
    alert_rule_test:
      - {alertname: SafeLedgerLogLinesLost, eval_time: 5m}
      - alertname: SafeLedgerLogLinesLost
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations:
              summary: "An instance's log is not being read, and is losing lines."
              runbook: docs/runbook.md#safeledgerloglineslost
  - interval: 1m
    input_series:
      - {series: 'safeledger_ledger_unfit{instance="a"}', values: 0 1 0 0 1x5}
    alert_rule_test:
      - {alertname: SafeLedgerLedgerUnfit, eval_time: 2m}
      - alertname: SafeLedgerLedgerUnfit
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: "The database answers, but no payment can safely commit."
              runbook: docs/runbook.md#safeledgerledgerunfit
  - interval: 1m
    input_series:
      - {series: 'safeledger_ledger_fenced{instance="a"}', values: 0 1 0 0 1 1 0}
      - {series: 'safeledger_ledger_fenced{instance="b"}', values: 0 0 0 0 1 1 0}
    alert_rule_test:
      - {alertname: SafeLedgerLedgerFenced, eval_time: 1m}
      - {alertname: SafeLedgerLedgerFenced, eval_time: 2m}
      - alertname: SafeLedgerLedgerFenced
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "The ledger may have gone back in time. No sale is decided until an operator resumes it."
              runbook: docs/runbook.md#safeledgerledgerfenced
      - {alertname: SafeLedgerLedgerFenced, eval_time: 6m}
  - interval: 1m
    input_series:
      - {series: 'safeledger_ledger_check_failing{check="autovacuum"}', values: 0x20}
      - {series: 'safeledger_ledger_check_failing{check="asynchronous-standby"}', values: 1 1 0 0 1x10}
    alert_rule_test:
      - {alertname: SafeLedgerLedgerCheckFailing, eval_time: 5m}
      - alertname: SafeLedgerLedgerCheckFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: ticket, check: asynchronous-standby}
            exp_annotations:
              summary: "The database is set up or used in a way that puts payments at risk."
              runbook: docs/runbook.md#safeledgerledgercheckfailing
  # A new instance decides its first 200 payments late, and no more come.
  - interval: 1m
    input_series:
      - {series: 'safeledger_payments_decided_total{within_deadline="true"}', values: 0x10}
      - {series: 'safeledger_payments_decided_total{within_deadline="false"}', values: 0 200x9}
    alert_rule_test:
      - {alertname: SafeLedgerDeadlineSLI, eval_time: 0m}
      - alertname: SafeLedgerDeadlineSLI
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Over 1% of payments are decided later than 3 s."
              runbook: docs/runbook.md#safeledgerdeadlinesli
