-- +goose Up

-- A shared statement takes its calls as one array of rows. An array for each
-- column costs the server more to set up than a lone row costs to write.
-- Running instances depend on these fields: to change one, add a new type.
CREATE TYPE payment_intent AS (
    id uuid, scope text, idem_key text, account text, amount bigint, currency text,
    state text, mode text, reason text, queue text, quiet interval, due interval
);
CREATE TYPE payment_change AS (
    n integer, id uuid, version integer, state text, mode text, reason text, missed_limit text, wallet_id text, credit_id text,
    exposure text, events integer, closures integer, absent boolean, drifted boolean, audits integer, queue text,
    attempts integer, last_error text, from_state text, event text, due_since integer, due interval, hold interval,
    exposure_delta integer, word integer
);
