-- +goose NO TRANSACTION
-- +goose Up

-- Indexes are built concurrently, so that running instances carry on. That rules
-- out a transaction, so every statement here can be repeated after an interruption.

-- While an ALTER waits for its lock, every payment waits behind it.
SET lock_timeout = '300ms';
ALTER TABLE payment ADD COLUMN IF NOT EXISTS was_captured boolean NOT NULL DEFAULT false;
-- An operator has forgiven the account's stand-ins that were unpaid at this time.
ALTER TABLE standing ADD COLUMN IF NOT EXISTS lifted_at timestamptz;
-- An event that the sink has not taken waits until retry_at. An operator parks one by making that infinity.
ALTER TABLE outbox ADD COLUMN IF NOT EXISTS retry_at timestamptz, ADD COLUMN IF NOT EXISTS attempts integer NOT NULL DEFAULT 0,
    ADD COLUMN IF NOT EXISTS last_error text;
-- The sink has asked that no instance sends before this.
ALTER TABLE relay_lease ADD COLUMN IF NOT EXISTS paused_until timestamptz NOT NULL DEFAULT '-infinity';
RESET lock_timeout;

-- This is Payment.Lane.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION work_lane(queue text, state text, mode text, wallet_id text, was_captured boolean)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN queue = 'audit' THEN 'audit'
        WHEN state IN ('HELD', 'CAPTURING') THEN 'capture'
        WHEN state = 'STANDIN_APPROVED' THEN 'post'
        WHEN wallet_id = '' THEN 'resolve'
        WHEN mode = 'HOLD_CAPTURE' AND NOT was_captured THEN 'release'
        ELSE 'credit' END
$$;
-- +goose StatementEnd

DROP INDEX CONCURRENTLY IF EXISTS payment_lane;
CREATE INDEX CONCURRENTLY payment_lane ON payment (work_lane(queue, state, mode, wallet_id, was_captured), due_at, id)
    WHERE queue IN ('work', 'audit');

DROP INDEX CONCURRENTLY IF EXISTS payment_debt;
CREATE INDEX CONCURRENTLY payment_debt ON payment (account)
    WHERE state = 'STANDIN_UNRECOVERED' OR exposure = 'WRITTEN_OFF' OR state = 'REVERSAL_PENDING' AND queue = '';

DROP INDEX CONCURRENTLY IF EXISTS outbox_deferred;
CREATE INDEX CONCURRENTLY outbox_deferred ON outbox (retry_at, position) WHERE delivered_at IS NULL AND retry_at IS NOT NULL;

-- A lack of funds ends an account's standing, and earlier schemas did not record it.
WITH latest AS MATERIALIZED (
    SELECT account, max(changed_at) FILTER (WHERE 'INSUFFICIENT_FUNDS' IN (reason, last_error)) AS lacked_funds,
        max(created_at) FILTER (WHERE reason = '' AND wallet_id <> '') AS paid
    FROM payment GROUP BY account
)
UPDATE standing s SET refused_at = greatest(s.refused_at, latest.lacked_funds)
FROM latest WHERE s.account = latest.account AND latest.lacked_funds > coalesce(latest.paid, '-infinity');
