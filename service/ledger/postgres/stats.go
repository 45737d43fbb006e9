package postgres

import (
	"context"

	"safeledger/service/ledger"
)

const (
	openSQL = `SELECT queue, state, count(*), ledger_now() - min(changed_at) FROM payment
		WHERE queue IN ('dead', 'pending', 'work') GROUP BY queue, state ORDER BY queue, state`
	flaggedSQL = `SELECT count(*) FILTER (WHERE drifted), count(*) FILTER (WHERE state = 'CAPTURE_FAILED')
		FROM payment WHERE drifted OR state = 'CAPTURE_FAILED'`
	backlogSQL = `SELECT count(*), coalesce(ledger_now() - min(at), '0')
		FROM (SELECT at FROM outbox WHERE delivered_at IS NULL ORDER BY position LIMIT $1) oldest`
	exposureSQL = `SELECT currency, account, amount, count, approved FROM exposure`
)

func exposureTargets(e *ledger.Exposure) []any {
	return []any{&e.Currency, &e.Account, &e.Amount, &e.Count, &e.Approved}
}

// Stats implements ledger.Store.
func (s *Store) Stats(ctx context.Context) (ledger.Stats, error) {
	var stats ledger.Stats
	var open ledger.Open
	var total ledger.Exposure
	err := s.send(ctx,
		query(openSQL, nil, []any{(*string)(&open.Queue), (*string)(&open.State), &open.Count, &open.Oldest},
			func() { stats.Open = append(stats.Open, open) }),
		query(flaggedSQL, nil, []any{&stats.Drifted, &stats.CaptureFailed}, once),
		query(backlogSQL, []any{ledger.UndeliveredCap}, []any{&stats.Undelivered, &stats.OldestUndelivered}, once),
		query(exposureSQL+` WHERE account = '' ORDER BY currency`, nil, exposureTargets(&total),
			func() { stats.Exposure = append(stats.Exposure, total) }))
	return stats, err
}

// Ready reports whether the database answers and takes writes.
func (s *Store) Ready(ctx context.Context) bool {
	var writable bool
	err := s.send(ctx, query(`SELECT current_setting('transaction_read_only') = 'off'`, nil, []any{&writable}, once))
	return err == nil && writable
}

// Connections is how many connections are in use, and the most there can be.
func (s *Store) Connections() (inUse, limit int) {
	stat := s.pool.Stat()
	return int(stat.AcquiredConns()), int(stat.MaxConns())
}
