package postgres

import (
	"context"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/switches"
)

const currentSwitches = `coalesce((SELECT switches FROM switch_change ORDER BY version DESC LIMIT 1), '{}')`

const syncSQL = `
WITH seen AS (
	INSERT INTO instance (name, applied, seen_at) VALUES ($1, $2, ledger_now())
	ON CONFLICT (name) DO UPDATE SET applied = excluded.applied, seen_at = excluded.seen_at
)
SELECT ` + currentSwitches + `, (SELECT coalesce(max(version), 0) FROM switch_change),
	coalesce((SELECT ledger_now() - decided_at FROM payment WHERE state IN ('HELD', 'CAPTURING')
		ORDER BY hold_expires_at, id LIMIT 1), '0')`

// backlogOfHoldsSQL reads no more than $1 holds. If there are that many, they all count as waiting.
const backlogOfHoldsSQL = `
WITH open AS MATERIALIZED (
	SELECT account, state = 'HELD' OR last_error <> '' AS waiting,
		queue = 'dead' OR attempts >= $2 OR attempts > 0 AND changed_at < ledger_now() - $3::interval AS stuck
	FROM payment WHERE state IN ('HELD', 'CAPTURING') ORDER BY hold_expires_at LIMIT $1
), stuck AS (
	SELECT ARRAY(SELECT DISTINCT account FROM open WHERE stuck ORDER BY account LIMIT $4) AS accounts
)
SELECT CASE WHEN count(*) < $1 THEN nullif((SELECT accounts FROM stuck), '{}') END,
	count(*) FILTER (WHERE (SELECT count(*) FROM open) = $1 OR waiting AND account <> ALL ((SELECT accounts FROM stuck)::text[]))
FROM open`

// Sync implements ledger.Store.
func (s *Store) Sync(ctx context.Context, instance string, applied int64) (ledger.Routing, error) {
	var r ledger.Routing
	err := s.send(ctx,
		query(syncSQL, []any{instance, applied}, []any{&r.Switches, &r.Version, &r.CaptureLag}, once),
		query(backlogOfHoldsSQL, []any{payment.MaxBacklog, ledger.StuckAttempts, ledger.StuckAfter, payment.MaxStuckAccounts},
			[]any{&r.Backlog.Stuck, &r.Backlog.Waiting}, once))
	return r, err
}

// SetSwitches implements ledger.Admin. It holds the stand-in lock, so no
// approval commits under a limit that has already been lowered.
func (s *Store) SetSwitches(ctx context.Context, changes map[string]string, who, why string) error {
	return s.with(ctx, func(c session) error {
		var present switches.Switches
		if err := c.send(statement("BEGIN"), statement(standInLock), query(`SELECT `+currentSwitches, nil, []any{&present}, once)); err != nil {
			return err
		}
		next, err := present.With(changes)
		if err != nil {
			return err
		}
		return c.send(statement(`INSERT INTO switch_change (at, who, why, changed, switches) VALUES (ledger_now(), $1, $2, $3, $4)`,
			who, why, switches.Pairs(changes), next), statement("COMMIT"))
	})
}
