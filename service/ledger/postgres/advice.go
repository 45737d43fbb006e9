package postgres

import (
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// Some things that the money rules rely on cannot be set for a session, and are
// no reason to stop sales. A serving store checks them and tells the operator.

const (
	adviseEvery = 5 * time.Second
	// clockStep is a jump of the server's clock that slewing cannot explain.
	clockStep = time.Second
	// stepShownFor is how long a step stays reported.
	stepShownFor = 10 * time.Minute
	// longTransaction is in transactions begun since the oldest one that still runs.
	longTransaction = 1_000_000
)

// advice is what to tell the operator about each check that fails.
var advice = map[string]string{
	"asynchronous-standby": "the database has a standby but no synchronous one, so a failover can lose answered payments; set synchronous_standby_names",
	"full-page-writes":     "full_page_writes is off, so a crash can corrupt the ledger unless its storage never tears a page",
	"autovacuum":           "autovacuum is off, so the ledger's queues will slow down",
	"long-transaction":     "a long transaction keeps the ledger's queues from being vacuumed; end it",
	"clock-step":           "the database's clock has jumped against this host's, which can end a settle window early; slew it instead",
}

const adviceSQL = `
SELECT current_setting('synchronous_standby_names') = '' AND EXISTS (SELECT FROM pg_stat_replication r WHERE NOT EXISTS (
		SELECT FROM pg_replication_slots s WHERE s.active_pid = r.pid AND s.slot_type = 'logical') AND application_name <> 'pg_basebackup'),
	NOT current_setting('full_page_writes')::boolean, NOT current_setting('autovacuum')::boolean,
	txid_snapshot_xmax(txid_current_snapshot()) - txid_snapshot_xmin(txid_current_snapshot()) > $1, ledger_now()`

// findings are the answers to adviceSQL.
type findings struct {
	askedAt, answeredAt, serverTime                time.Time
	asynchronous, tornPages, noVacuum, longRunning bool
}

func (f *findings) look() *pgx.QueuedQuery {
	return query(adviceSQL, []any{longTransaction}, []any{&f.asynchronous, &f.tornPages, &f.noVacuum, &f.longRunning, &f.serverTime},
		func() { f.answeredAt = time.Now() })
}

// steppedSince compares the server's clock with this host's steady one, allowing for both round trips.
func (f *findings) steppedSince(last *findings) bool {
	passed, elapsed := f.serverTime.Sub(last.serverTime), f.answeredAt.Sub(last.askedAt)
	slewed := elapsed / 10
	return passed > elapsed+clockStep+slewed || passed < f.askedAt.Sub(last.answeredAt)-clockStep-slewed
}

// adviser keeps the latest findings.
type adviser struct {
	last      *findings // Only the watch uses this and steppedAt.
	steppedAt time.Time

	mu      sync.Mutex
	failing map[string]bool
}

func (a *adviser) due() bool { return a.last == nil || time.Since(a.last.askedAt) > adviseEvery }

// consider logs each check when it begins to fail.
func (a *adviser) consider(f *findings, log *slog.Logger) {
	if a.last != nil && f.steppedSince(a.last) {
		a.steppedAt = time.Now()
	}
	a.last = f
	failing := map[string]bool{
		"asynchronous-standby": f.asynchronous, "full-page-writes": f.tornPages, "autovacuum": f.noVacuum,
		"long-transaction": f.longRunning, "clock-step": time.Since(a.steppedAt) < stepShownFor,
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for check, fails := range failing {
		if fails && !a.failing[check] {
			log.Warn(advice[check], "check", check)
		}
	}
	a.failing = failing
}

// Checks says, for each check of the server that does not stop sales, whether it fails.
func (s *Store) Checks() map[string]bool {
	s.watch.advice.mu.Lock()
	defer s.watch.advice.mu.Unlock()
	return maps.Clone(s.watch.advice.failing)
}
