package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/switches"
)

const currentSwitches = `coalesce((SELECT switches FROM switch_change ORDER BY version DESC LIMIT 1), '{}')`

// The instance's own row is only a report, so a lock on it must not keep the switches from being read.
const syncSQL = `
WITH seen AS (
	UPDATE instance SET applied = $2, seen_at = ledger_now(), status = 'running'
	WHERE name IN (SELECT name FROM instance WHERE name = $1 FOR UPDATE SKIP LOCKED)
), first_seen AS (
	INSERT INTO instance (name, applied, seen_at, status) SELECT $1, $2, ledger_now(), 'running' WHERE NOT EXISTS (SELECT FROM instance WHERE name = $1)
	ON CONFLICT DO NOTHING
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
	var seen newest
	s.witness.setName(instance)
	err := s.sendNoting(ctx, func(m *marks) { m.newest = seen }, seen.read(),
		query(syncSQL, []any{instance, applied}, []any{&r.Switches, &r.Version, &r.CaptureLag}, once),
		query(backlogOfHoldsSQL, []any{payment.MaxBacklog, ledger.StuckAttempts, ledger.StuckAfter, payment.MaxStuckAccounts},
			[]any{&r.Backlog.Stuck, &r.Backlog.Waiting}, once))
	if err == nil {
		s.recordKeyUse(ctx)
	}
	return r, err
}

// SetSwitches implements ledger.Admin. A change of the stand-in limits takes the
// stand-in lock, so that no approval commits under a limit that has already been
// lowered. If that lock is stuck, the change goes ahead without it. A change of the routing takes no lock.
func (s *Store) SetSwitches(ctx context.Context, changes map[string]string, who, why string) (err error) {
	lock := slices.ContainsFunc(slices.Collect(maps.Keys(changes)), func(name string) bool { return strings.HasPrefix(name, "standin.") })
	const tries = 10
	for range tries {
		err = s.with(ctx, func(c *session) error { return c.appendSwitches(changes, who, why, lock) })
		switch {
		case lock && sqlState(err) == lockNotAvailable:
			lock = false
		case !hasState(err, constraintViolation): // That would mean that another change took the version first.
			return err
		}
	}
	return err
}

// The insert and its commit are one message, which the server acts on only when
// it has all of it. So a client that dies cannot leave the next version locked.
// Such a message takes no parameters, so its values are written into it. Switches that
// only a newer release knows keep their values.
const appendSwitchesSQL = ownMark + `INSERT INTO switch_change (version, at, who, why, changed, switches) OVERRIDING SYSTEM VALUE
	VALUES (%d, ledger_now(), %s, %s, %s, ` + currentSwitches + ` || %s::jsonb); COMMIT`

// textLiteral is SQL for any text. As hexadecimal digits it needs no quoting, whatever the server's settings are.
func textLiteral(text string) string {
	return fmt.Sprintf(`convert_from(decode('%x', 'hex'), pg_client_encoding())`, text)
}

// appendSwitches stores the switches after changes as the next version.
func (c *session) appendSwitches(changes map[string]string, who, why string, lock bool) error {
	var present switches.Switches
	var version int64
	statements := []*pgx.QueuedQuery{statement("BEGIN")}
	if lock {
		statements = append(statements, statement(standInLock))
	}
	read := query(`SELECT `+currentSwitches+`, coalesce(max(version), 0) FROM switch_change`, nil, []any{&present, &version}, once)
	if err := c.send(append(statements, read)...); err != nil {
		return err
	}
	next, err := present.With(changes)
	if err != nil {
		return err
	}
	values, _ := json.Marshal(next) // Text and numbers always encode.
	sql := fmt.Sprintf(appendSwitchesSQL, version+1, textLiteral(who), textLiteral(why), textLiteral(switches.Pairs(changes)), textLiteral(string(values)))
	return c.conn.Conn().PgConn().Exec(c.ctx, sql).Close()
}
