package main

import (
	"context"
	"fmt"

	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// sampleSaleValues is the SQL for the amount, account and currency of the generated sale number
// i. Each sale is for 12.50 EUR, and the sales are spread over 10,000 accounts.
const sampleSaleValues = `1250, 'A' || mod(i, 10000), 'EUR'`

// createTables makes the usual layout: a row for each idempotency key, each payment and each
// event. Its only extra indexes are those that find unfinished payments and unsent events.
const createTables = `
CREATE TABLE sale (
	id uuid PRIMARY KEY, amount bigint NOT NULL, opened timestamptz NOT NULL DEFAULT now(), changed timestamptz NOT NULL DEFAULT now(),
	account text NOT NULL, currency text NOT NULL, phase text NOT NULL, movement text);
CREATE TABLE request (
	sale uuid NOT NULL, received timestamptz NOT NULL DEFAULT now(), shop text, key text, digest bytea NOT NULL, answer bytea,
	PRIMARY KEY (shop, key));
CREATE TABLE event (
	serial bigserial PRIMARY KEY, sale uuid NOT NULL, at timestamptz NOT NULL DEFAULT now(), relayed timestamptz,
	kind text NOT NULL, body jsonb NOT NULL);
CREATE INDEX ON sale (phase, changed) WHERE phase = 'open' OR phase = 'held';
CREATE INDEX ON event (serial) WHERE relayed IS NULL;
`

// insertSettled adds settled payments, each with its request and its event. %d is their number.
const insertSettled = `
WITH past AS (
	INSERT INTO sale (id, amount, account, currency, phase, movement)
	SELECT lpad(to_hex(i), 32, '0')::uuid, ` + sampleSaleValues + `, 'paid', 'D' || i FROM generate_series(1, %d) AS i
	RETURNING id, movement
), answered AS (
	INSERT INTO request (sale, shop, key, digest, answer)
	SELECT id, 'bench', md5(movement), sha256(uuid_send(id)),
		convert_to(json_build_object('paymentId', id, 'status', 'APPROVED')::text, 'UTF8') FROM past
)
INSERT INTO event (sale, relayed, kind, body) SELECT id, now(), 'approved', to_jsonb(past) FROM past`

// setUp creates the peers' tables and River's, and stores the given number of settled payments.
func setUp(ctx context.Context, settled int) error {
	db, err := connect(ctx, setupPoolSize, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(ctx, createTables+fmt.Sprintf(insertSettled, settled)); err != nil {
		return err
	}
	migrations, err := rivermigrate.New(riverpgxv5.New(db), nil)
	if err == nil {
		_, err = migrations.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}
