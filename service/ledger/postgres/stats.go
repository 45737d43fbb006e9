package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
)

const (
	openSQL = `SELECT queue, state, count(*), ledger_now() - min(changed_at) FROM payment
		WHERE queue IN ('dead', 'pending', 'work') GROUP BY queue, state ORDER BY queue, state`
	flaggedSQL = `SELECT count(*) FILTER (WHERE drifted), count(*) FILTER (WHERE state = 'CAPTURE_FAILED')
		FROM payment WHERE drifted OR state = 'CAPTURE_FAILED'`
	backlogSQL = `SELECT count(*), coalesce(ledger_now() - min(at), '0')
		FROM (SELECT at FROM outbox WHERE delivered_at IS NULL AND retry_at IS DISTINCT FROM ` + parked + ` ORDER BY position LIMIT $1) oldest`
	deferredSQL = `SELECT count(*) FILTER (WHERE attempts > 0 AND retry_at < ` + parked + `), count(*) FILTER (WHERE retry_at = ` + parked + `)
		FROM (SELECT attempts, retry_at FROM outbox WHERE delivered_at IS NULL AND retry_at IS NOT NULL ORDER BY retry_at LIMIT $1) deferred`
	closedSQL   = `SELECT currency, count(*), sum(amount)::bigint FROM payment WHERE ` + string(ClosedRefunds) + ` GROUP BY currency ORDER BY currency`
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
	var closed ledger.Owed
	statements := []*pgx.QueuedQuery{
		query(openSQL, nil, []any{(*string)(&open.Queue), (*string)(&open.State), &open.Count, &open.Oldest},
			func() { stats.Open = append(stats.Open, open) }),
		query(flaggedSQL, nil, []any{&stats.Drifted, &stats.CaptureFailed}, once),
		query(backlogSQL, []any{ledger.UndeliveredCap}, []any{&stats.Undelivered, &stats.OldestUndelivered}, once),
		query(deferredSQL, []any{ledger.UndeliveredCap}, []any{&stats.StuckEvents, &stats.ParkedEvents}, once),
		query(closedSQL, nil, []any{&closed.Currency, &closed.Count, &closed.Amount}, func() { stats.ClosedRefunds = append(stats.ClosedRefunds, closed) }),
		query(exposureSQL+` WHERE account = '' ORDER BY currency`, nil, exposureTargets(&total),
			func() { stats.Exposure = append(stats.Exposure, total) }),
	}
	err := s.sendUnguarded(ctx, statements...)
	return stats, err
}
