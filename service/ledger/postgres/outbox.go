package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

const eventColumns = `o.payment_id, o.seq, o.at, o.type, o.from_state, o.to_state`

func eventTargets(e *ledger.Event, more ...any) []any {
	return append([]any{(*[16]byte)(&e.PaymentID), &e.Seq, &e.At, (*string)(&e.Type), (*string)(&e.From), (*string)(&e.To)}, more...)
}

// parked is the retry_at of an event that an operator has set aside.
const parked = `'infinity'::timestamptz`

// There is no cursor to skip past a late commit: a row is undelivered until it is marked.
const undeliveredSQL = `
WITH lease AS (
	INSERT INTO relay_lease AS l (holder, until) VALUES ($1, ledger_now() + $2::interval)
	ON CONFLICT (only_row) DO UPDATE SET holder = excluded.holder, until = excluded.until
	WHERE (l.holder = excluded.holder OR l.until <= ledger_now()) AND l.paused_until <= ledger_now()
	RETURNING holder
), picked AS (
	(SELECT payment_id FROM outbox WHERE delivered_at IS NULL AND retry_at IS NULL AND EXISTS (SELECT FROM lease) ORDER BY position LIMIT $3)
	UNION
	(SELECT payment_id FROM outbox WHERE delivered_at IS NULL AND retry_at <= ledger_now() AND EXISTS (SELECT FROM lease)
		ORDER BY retry_at, position LIMIT $4)
)
SELECT ` + eventColumns + `, p.scope, p.idem_key, p.account, p.amount, p.currency, p.mode, p.reason,
	p.wallet_id, p.credit_id, p.ended_hold_id, p.events, p.absent, o.attempts,
	least(greatest(o.retry_at, ledger_now()), ledger_now() + interval '1 hour') - ledger_now()
FROM picked JOIN payment p ON p.id = picked.payment_id,
	LATERAL (SELECT * FROM outbox WHERE payment_id = picked.payment_id OFFSET 0) o
WHERE o.delivered_at IS NULL
ORDER BY o.position`

// Undelivered implements ledger.Store.
func (s *Store) Undelivered(ctx context.Context, ask ledger.RelayLease) ([]ledger.Notice, error) {
	var notices []ledger.Notice
	var n ledger.Notice
	var p payment.Payment
	err := s.send(ctx, query(undeliveredSQL, []any{ask.Holder, ask.For, ask.Fresh, ask.Retries},
		eventTargets(&n.Event, &n.Scope, &n.Key, &n.Account, &n.Amount, &n.Currency, (*string)(&n.Mode), (*string)(&n.Reason),
			&p.WalletID, &p.CreditID, &p.EndedHoldID, &p.Events, &p.Absent, &n.Attempts, &n.Wait),
		func() {
			n.Movements = n.Event.Movements(&p)
			notices = append(notices, n)
		}))
	return notices, err
}

// A row that somebody else has locked is passed over, and so is only sent again.
// An event that waits behind a parked one is parked too.
const (
	deliveredSQL = `
UPDATE outbox o SET delivered_at = ledger_now()
FROM unnest($1::uuid[], $2::int[]) AS e(payment_id, seq),
	LATERAL (SELECT ctid FROM outbox WHERE (payment_id, seq) = (e.payment_id, e.seq) FOR NO KEY UPDATE SKIP LOCKED) free
WHERE o.ctid = free.ctid`
	deferSQL = `
UPDATE outbox o SET attempts = o.attempts + (e.failure <> '')::int, last_error = coalesce(nullif(e.failure, ''), o.last_error),
	retry_at = CASE WHEN EXISTS (SELECT FROM outbox WHERE payment_id = o.payment_id AND seq <= o.seq AND retry_at = ` + parked + ` AND delivered_at IS NULL)
		THEN ` + parked + ` ELSE ledger_now() + e.wait END
FROM unnest($1::uuid[], $2::int[], $3::interval[], $4::text[]) AS e(payment_id, seq, wait, failure),
	LATERAL (SELECT ctid FROM outbox WHERE (payment_id, seq) = (e.payment_id, e.seq) FOR NO KEY UPDATE SKIP LOCKED) free
WHERE o.ctid = free.ctid`
	yieldSQL = `
UPDATE relay_lease SET until = CASE WHEN holder = $1 THEN ledger_now() ELSE until END, paused_until = greatest(paused_until, ledger_now() + $2::interval)`
)

// Relayed implements ledger.Store.
func (s *Store) Relayed(ctx context.Context, r ledger.RelayReport) error {
	var statements []*pgx.QueuedQuery
	if len(r.Delivered) > 0 {
		statements = append(statements, statement(deliveredSQL,
			mapSlice(r.Delivered, func(e ledger.Event) [16]byte { return e.PaymentID }),
			mapSlice(r.Delivered, func(e ledger.Event) int32 { return e.Seq })))
	}
	if len(r.Deferred) > 0 {
		statements = append(statements, statement(deferSQL,
			mapSlice(r.Deferred, func(d ledger.Deferral) [16]byte { return d.PaymentID }),
			mapSlice(r.Deferred, func(d ledger.Deferral) int32 { return d.Seq }),
			mapSlice(r.Deferred, func(d ledger.Deferral) time.Duration { return d.Wait }),
			mapSlice(r.Deferred, func(d ledger.Deferral) string { return d.Failure })))
	}
	if r.Yield {
		statements = append(statements, statement(yieldSQL, r.Holder, r.Pause))
	}
	return s.send(ctx, statements...)
}

// A stand-in's events stay, because only they say how it stood at the end of a closed period.
// Their delivered_at becomes infinity, so that no later round reads them again.
// Instances that have been gone as long are forgotten in the same statement.
const pruneSQL = `
WITH old AS (
	SELECT payment_id, seq, (SELECT exposure <> '' FROM payment WHERE id = o.payment_id) AS stood_in FROM outbox o
	WHERE delivered_at < ledger_now() - $1::bigint * interval '1 microsecond'
		AND (SELECT queue = '' AND exposure <> 'OPEN' FROM payment WHERE id = o.payment_id)
	ORDER BY delivered_at LIMIT $2 FOR UPDATE SKIP LOCKED
), pruned AS (
	DELETE FROM outbox o USING old WHERE (o.payment_id, o.seq) = (old.payment_id, old.seq) AND NOT stood_in
), kept AS (
	UPDATE outbox o SET delivered_at = 'infinity' FROM old WHERE (o.payment_id, o.seq) = (old.payment_id, old.seq) AND stood_in
), forgotten AS (
	DELETE FROM instance WHERE name IN (SELECT name FROM instance WHERE seen_at < ledger_now() - $1::bigint * interval '1 microsecond' FOR UPDATE SKIP LOCKED)
)
SELECT count(*) FROM old`

// Prune implements ledger.Store.
func (s *Store) Prune(ctx context.Context, keep time.Duration, limit int) (int, error) {
	var pruned int
	err := s.send(ctx, query(pruneSQL, []any{keep.Microseconds(), limit}, []any{&pruned}, once))
	return pruned, err
}
