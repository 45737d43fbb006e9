-- +goose NO TRANSACTION
-- +goose Up

-- The index is built concurrently, so that running instances carry on. That rules
-- out a transaction, so every statement here can be repeated after an interruption.

-- While an ALTER waits for its lock, every payment waits behind it.
SET lock_timeout = '300ms';
ALTER TABLE payment ADD COLUMN IF NOT EXISTS ended_hold_id text NOT NULL DEFAULT '',
    ADD COLUMN IF NOT EXISTS collection_asked boolean NOT NULL DEFAULT false;
ALTER TABLE till_key ADD COLUMN IF NOT EXISTS label text NOT NULL DEFAULT '';
-- status is 'running' or 'stopped', and null for an instance of an earlier release. checked is the
-- last ledger_place() at which the instance looked for its writes, and vouched says that it found them.
ALTER TABLE instance ADD COLUMN IF NOT EXISTS status text, ADD COLUMN IF NOT EXISTS checked text,
    ADD COLUMN IF NOT EXISTS vouched boolean NOT NULL DEFAULT false;
RESET lock_timeout;

-- This has a table of its own, so that recording a use never holds up a revocation.
CREATE TABLE IF NOT EXISTS till_key_use (
    key_id  bigint      PRIMARY KEY,
    used_at timestamptz NOT NULL
);

-- This is Payment.Lane. It is unchanged for every row that an earlier release can have written, so its index stays valid.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION work_lane(queue text, state text, mode text, wallet_id text, was_captured boolean)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN queue = 'audit' THEN 'audit'
        WHEN state IN ('HELD', 'CAPTURING') THEN 'capture'
        WHEN state IN ('STANDIN_APPROVED', 'STANDIN_UNRECOVERED', 'CAPTURE_FAILED') THEN 'post'
        WHEN wallet_id = '' THEN 'resolve'
        WHEN mode = 'HOLD_CAPTURE' AND NOT was_captured THEN 'release'
        ELSE 'credit' END
$$;
-- +goose StatementEnd

-- This serves lists by period and by account. The day comes first, so that new entries
-- go into a few pages however long the history is. Undecided payments are left out, so
-- that a sale costs one entry and not two. The planner infers nothing about LIKE, so no other query takes this index.
DROP INDEX CONCURRENTLY IF EXISTS payment_day;
CREATE INDEX CONCURRENTLY payment_day ON payment (((created_at AT TIME ZONE 'UTC')::date), account) WHERE state NOT LIKE 'PENDING';

-- The one row of this table is never changed, so its xmin changes only when the
-- ledger is loaded again. There is no key, so that loading a dump beside it adds a second row.
CREATE TABLE IF NOT EXISTS origin (made_at timestamptz NOT NULL);
INSERT INTO origin SELECT now() WHERE NOT EXISTS (SELECT FROM origin);

-- The lineage is what a restore or a promotion changes, and a restart does not: the cluster,
-- the timeline, and the identity of the database, its tables and its rows. A standby has none.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION ledger_lineage() RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN NOT pg_is_in_recovery() THEN concat_ws(' ',
        (SELECT system_identifier FROM pg_control_system()),
        ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint,
        concat_ws('/', (SELECT oid FROM pg_database WHERE datname = current_database()),
            'payment'::regclass::oid, 'reversal'::regclass::oid, 'till_key'::regclass::oid,
            (SELECT string_agg(xmin::text, '/' ORDER BY xmin::text) FROM origin))) END
$$;
-- +goose StatementEnd

-- The place changes whenever the ledger could have gone back, a restart included. It is cheap enough to read in every transaction.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION ledger_place() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT extract(epoch FROM pg_postmaster_start_time())::text || ' ' || pg_relation_filepath('payment')
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse_transaction() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the ledger has moved or is fenced' USING ERRCODE = 'SL001';
END $$;
-- +goose StatementEnd

-- The ledger is fenced while cause is set, or while its lineage is not the recorded one.
CREATE TABLE IF NOT EXISTS fence (
    only_row     boolean     PRIMARY KEY DEFAULT true CHECK (only_row),
    lineage      text        NOT NULL,
    place        text        NOT NULL,
    cause        text,        -- Once this is set, only an operator lifts the fence.
    since        timestamptz,
    intact_until timestamptz, -- the last sign of life in the ledger when it was fenced
    resumed_at   timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO fence (lineage, place) VALUES (ledger_lineage(), ledger_place()) ON CONFLICT DO NOTHING;

-- A release may use a schema newer than its own, as long as its own is at least this one. A later
-- migration that would break earlier releases replaces this function, to return its own number.
CREATE OR REPLACE FUNCTION oldest_compatible_schema() RETURNS integer LANGUAGE sql STABLE AS 'SELECT 4';
