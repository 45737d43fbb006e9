-- +goose Up

-- Every statement reads the time here, and only the database's clock judges
-- settle windows, leases and staleness.
CREATE FUNCTION ledger_now() RETURNS timestamptz LANGUAGE sql STABLE AS 'SELECT statement_timestamp()';

-- One row holds a payment's key, answer and open work, so that one guarded
-- update changes them together.
CREATE TABLE payment (
    id              uuid        PRIMARY KEY,
    amount          bigint      NOT NULL, -- minor units; 0 in a tombstone
    created_at      timestamptz NOT NULL,
    changed_at      timestamptz NOT NULL,
    quiet_at        timestamptz NOT NULL,
    decided_at      timestamptz,
    due_at          timestamptz,
    hold_expires_at timestamptz,
    released_at     timestamptz,
    version         integer     NOT NULL DEFAULT 0,
    events          integer     NOT NULL DEFAULT 0,
    closures        integer     NOT NULL DEFAULT 0,
    audits          integer     NOT NULL DEFAULT 0,
    attempts        integer     NOT NULL DEFAULT 0,
    absent          boolean     NOT NULL DEFAULT false,
    drifted         boolean     NOT NULL DEFAULT false,
    queue           text COLLATE "C" NOT NULL,
    state           text COLLATE "C" NOT NULL,
    idem_key        text COLLATE "C" NOT NULL,
    scope           text COLLATE "C" NOT NULL,
    account         text COLLATE "C" NOT NULL,
    currency        text COLLATE "C" NOT NULL,
    mode            text        NOT NULL,
    reason          text        NOT NULL DEFAULT '',
    missed_limit    text        NOT NULL DEFAULT '',
    wallet_id       text        NOT NULL DEFAULT '',
    credit_id       text        NOT NULL DEFAULT '',
    exposure        text        NOT NULL DEFAULT '',
    last_error      text        NOT NULL DEFAULT '',
    UNIQUE (idem_key, scope)
) WITH (
    -- The partial indexes collect an entry per finished step, however large the table is.
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200000, vacuum_index_cleanup = on
);
-- These keep the queue, the sweeper and the metrics proportional to open work.
CREATE INDEX payment_queue ON payment (queue, due_at, id) WHERE queue <> '';
CREATE INDEX payment_hold ON payment (hold_expires_at, id) WHERE state IN ('HELD', 'CAPTURING');
CREATE INDEX payment_flagged ON payment (id) WHERE drifted OR state = 'CAPTURE_FAILED' OR exposure = 'OPEN';

CREATE TABLE reversal (
    id         uuid        PRIMARY KEY,
    created_at timestamptz NOT NULL,
    payment_id uuid,
    awaits     integer     NOT NULL,
    idem_key   text COLLATE "C" NOT NULL,
    scope      text COLLATE "C" NOT NULL,
    target     text        NOT NULL,
    UNIQUE (idem_key, scope)
);

CREATE TABLE outbox (
    payment_id   uuid        NOT NULL,
    -- Drawn under the payment's row lock, so it rises with seq. It says
    -- nothing of the order of commits between payments.
    position     bigint      GENERATED ALWAYS AS IDENTITY,
    at           timestamptz NOT NULL,
    delivered_at timestamptz,
    seq          integer     NOT NULL,
    type         text        NOT NULL,
    from_state   text        NOT NULL,
    to_state     text        NOT NULL,
    PRIMARY KEY (payment_id, seq)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200000, vacuum_index_cleanup = on);
CREATE INDEX outbox_undelivered ON outbox (position) WHERE delivered_at IS NULL;
CREATE INDEX outbox_delivered ON outbox (delivered_at) WHERE delivered_at IS NOT NULL;

CREATE TABLE relay_lease (
    only_row boolean     PRIMARY KEY DEFAULT true CHECK (only_row),
    holder   text        NOT NULL,
    until    timestamptz NOT NULL
);

-- What the wallet last said about an account, for stand-in.
CREATE TABLE standing (
    account     text COLLATE "C" PRIMARY KEY,
    currency    text COLLATE "C",
    approved_at timestamptz,
    refused_at  timestamptz
);

-- A function costs a statement nothing until it is called, and most never call it.
-- +goose StatementBegin
CREATE FUNCTION note_standing(text, text, timestamptz, timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO standing AS s (account, currency, approved_at, refused_at) VALUES ($1, $2, $3, $4)
    ON CONFLICT (account) DO UPDATE SET currency = coalesce($2, s.currency),
        approved_at = greatest(s.approved_at, $3), refused_at = greatest(s.refused_at, $4);
END $$;
-- +goose StatementEnd

-- The row with an empty account is the currency's total.
CREATE TABLE exposure (
    currency text COLLATE "C" NOT NULL,
    account  text COLLATE "C" NOT NULL,
    amount   bigint NOT NULL,
    count    bigint NOT NULL,
    approved bigint NOT NULL,
    PRIMARY KEY (account, currency)
);

-- The newest row is in force.
CREATE TABLE switch_change (
    version  bigint      GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at       timestamptz NOT NULL,
    who      text        NOT NULL,
    why      text        NOT NULL,
    changed  text        NOT NULL,
    switches jsonb       NOT NULL
);

CREATE TABLE instance (
    name    text        PRIMARY KEY,
    applied bigint      NOT NULL, -- a switch_change version
    seen_at timestamptz NOT NULL
);

CREATE TABLE till_key (
    id         bigint      GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash       bytea       NOT NULL UNIQUE,
    scope      text        NOT NULL,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz
);

CREATE TABLE operator_action (
    id         bigint      GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at         timestamptz NOT NULL,
    who        text        NOT NULL,
    why        text        NOT NULL,
    action     text        NOT NULL,
    subject    text        NOT NULL -- a payment id or a key id
);
CREATE INDEX operator_action_subject ON operator_action (subject);
