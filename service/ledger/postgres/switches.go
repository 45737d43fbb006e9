package postgres

import (
	"context"

	"safeledger/service/ledger"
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

// Sync implements ledger.Store.
func (s *Store) Sync(ctx context.Context, instance string, applied int64) (ledger.Routing, error) {
	var r ledger.Routing
	err := s.send(ctx, query(syncSQL, []any{instance, applied}, []any{&r.Switches, &r.Version, &r.CaptureLag}, once))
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
