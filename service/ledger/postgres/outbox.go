package postgres

import (
	"context"
	"time"

	"safeledger/service/ledger"
)

const eventColumns = `o.payment_id, o.seq, o.at, o.type, o.from_state, o.to_state`

func eventTargets(e *ledger.Event, more ...any) []any {
	return append([]any{(*[16]byte)(&e.PaymentID), &e.Seq, &e.At, (*string)(&e.Type), (*string)(&e.From), (*string)(&e.To)}, more...)
}

// There is no cursor to skip past a late commit: a row is undelivered until it is marked.
const undeliveredSQL = `
WITH lease AS (
	INSERT INTO relay_lease AS l (holder, until) VALUES ($1, ledger_now() + $2::bigint * interval '1 microsecond')
	ON CONFLICT (only_row) DO UPDATE SET holder = excluded.holder, until = excluded.until
	WHERE l.holder = excluded.holder OR l.until <= ledger_now()
	RETURNING holder
)
SELECT ` + eventColumns + `, p.scope, p.idem_key, p.account, p.amount, p.currency, p.mode, p.reason
FROM (SELECT * FROM outbox WHERE delivered_at IS NULL AND EXISTS (SELECT FROM lease) ORDER BY position LIMIT $3) o
JOIN payment p ON p.id = o.payment_id
ORDER BY o.position`

// Undelivered implements ledger.Store.
func (s *Store) Undelivered(ctx context.Context, holder string, lease time.Duration, limit int) ([]ledger.Notice, error) {
	var notices []ledger.Notice
	var n ledger.Notice
	err := s.send(ctx, query(undeliveredSQL, []any{holder, lease.Microseconds(), limit},
		eventTargets(&n.Event, &n.Scope, &n.Key, &n.Account, &n.Amount, &n.Currency, (*string)(&n.Mode), (*string)(&n.Reason)),
		func() { notices = append(notices, n) }))
	return notices, err
}

// Delivered implements ledger.Store.
func (s *Store) Delivered(ctx context.Context, events []ledger.Event) error {
	ids, seqs := make([][16]byte, len(events)), make([]int32, len(events))
	for i, e := range events {
		ids[i], seqs[i] = e.PaymentID, e.Seq
	}
	return s.send(ctx, statement(`UPDATE outbox o SET delivered_at = ledger_now()
		FROM unnest($1::uuid[], $2::int[]) AS e(payment_id, seq) WHERE (o.payment_id, o.seq) = (e.payment_id, e.seq)`, ids, seqs))
}

// Instances that have been gone as long are forgotten in the same statement.
const pruneSQL = `
WITH old AS (
	SELECT payment_id, seq FROM outbox o
	WHERE delivered_at < ledger_now() - $1::bigint * interval '1 microsecond'
		AND (SELECT queue = '' AND exposure <> 'OPEN' FROM payment WHERE id = o.payment_id)
	ORDER BY delivered_at LIMIT $2 FOR UPDATE SKIP LOCKED
), pruned AS (
	DELETE FROM outbox o USING old WHERE (o.payment_id, o.seq) = (old.payment_id, old.seq) RETURNING 1
), forgotten AS (
	DELETE FROM instance WHERE seen_at < ledger_now() - $1::bigint * interval '1 microsecond'
)
SELECT count(*) FROM pruned`

// Prune implements ledger.Store.
func (s *Store) Prune(ctx context.Context, keep time.Duration, limit int) (int, error) {
	var pruned int
	err := s.send(ctx, query(pruneSQL, []any{keep.Microseconds(), limit}, []any{&pruned}, once))
	return pruned, err
}
