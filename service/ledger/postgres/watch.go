package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// watchEvery is how often a serving store looks at its server.
	watchEvery = 500 * time.Millisecond
	// watchLimit bounds one look.
	watchLimit = 1500 * time.Millisecond
	// stalledAfter is how long a commit may wait for the standby. No payment survives a longer wait.
	stalledAfter = 2500 * time.Millisecond
	// orphanAfter is how long a transaction may wait for its client, who gives up after roundTripLimit.
	orphanAfter = roundTripLimit + time.Second
)

var (
	errNoFsync  = fmt.Errorf("%w: fsync is off, so a crash of its host could lose answered payments; set it to on", ErrUnfit)
	errUnlogged = fmt.Errorf("%w: one of its tables is UNLOGGED, so a crash would empty it; use ALTER TABLE ... SET LOGGED", ErrUnfit)
	errReadOnly = errors.New("the ledger's database is read-only: it is a standby, or has default_transaction_read_only on")
	errStalled  = errors.New("the ledger's commits are waiting for a synchronous standby that does not answer")
)

// watch is what a serving store has last seen of its server.
type watch struct {
	unfit   atomic.Pointer[error] // why no payment can safely commit, if there is a reason
	advice  adviser
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Unfit is why no payment can safely commit, if the server has shown a reason.
func (s *Store) Unfit() error {
	if err := s.watch.unfit.Load(); err != nil {
		return *err
	}
	return nil
}

const ownSessions = `FROM pg_stat_activity
	WHERE datname = current_database() AND usename = session_user AND pid <> pg_backend_pid() AND starts_with(query, '` + ownMark + `')`

// A session that has part of a batch counts as active, so no timeout of the
// server's ends it, and a proxy hides its dead client from TCP keepalives. It
// has committed nothing, so ending it only frees its locks.
const orphans = ownSessions + ` AND wait_event IN ('ClientRead', 'ClientWrite') AND xact_start < clock_timestamp() - $1::interval`

// lookSQL only reads, so it waits for no standby.
const lookSQL = `
SELECT current_setting('fsync')::boolean, current_setting('transaction_read_only')::boolean,
	EXISTS (SELECT FROM unnest(ARRAY['payment', 'reversal', 'outbox', 'exposure', 'standing', 'switch_change', 'till_key']) name
		JOIN pg_class c ON c.oid = to_regclass(name) WHERE relpersistence <> 'p'),
	(SELECT coalesce(max(clock_timestamp() - query_start), '0') ` + ownSessions + ` AND wait_event = 'SyncRep'),
	EXISTS (SELECT ` + orphans + `)`

const endOrphansSQL = `WITH orphan AS MATERIALIZED (SELECT pid ` + orphans + `) SELECT count(*) FILTER (WHERE pg_terminate_backend(pid)) FROM orphan`

// sight is one look at the server.
type sight struct {
	fsync, readOnly, unlogged bool
	standbyWait               time.Duration // the longest that one of our commits has been waiting
	hasOrphans                bool
}

func (v *sight) look() *pgx.QueuedQuery {
	return query(lookSQL, []any{orphanAfter}, []any{&v.fsync, &v.readOnly, &v.unlogged, &v.standbyWait, &v.hasOrphans}, once)
}

// unfit says why no payment can safely commit, if there is a reason.
func (v *sight) unfit() error {
	switch {
	case !v.fsync:
		return errNoFsync
	case v.unlogged:
		return errUnlogged
	case v.readOnly:
		return errReadOnly
	case v.standbyWait > stalledAfter:
		return errStalled
	}
	return nil
}

func (s *Store) startWatch() {
	var ctx context.Context
	ctx, s.watch.stop = context.WithCancel(context.Background())
	s.watch.running.Go(func() {
		for {
			s.lookAtServer()
			select {
			case <-time.After(watchEvery):
			case <-ctx.Done():
				return
			}
		}
	})
}

func (s *Store) stopWatch() {
	if s.watch.stop != nil {
		s.watch.stop()
		s.watch.running.Wait()
	}
}

// lookAtServer leaves what it last saw standing if it cannot see the server.
func (s *Store) lookAtServer() {
	var v sight
	start := time.Now()
	if !s.sendForWatch(v.look(), "the ledger cannot be reached") {
		return
	}
	// A statement abandoned before the one that has waited longest began is over.
	s.slots.free(start.Add(-v.standbyWait))
	s.noteUnfit(v.unfit())
	if v.readOnly {
		s.pool.Reset() // A session keeps this setting, and its address may lead to a new primary by now.
		return
	}
	// These have transactions of their own, so that a right which the role lacks costs nothing else.
	var ended int
	if v.hasOrphans && s.sendForWatch(query(endOrphansSQL, []any{orphanAfter}, []any{&ended}, once), "sessions that have lost their client cannot be ended") {
		s.config.Log.Warn("ended ledger sessions that had lost their client and kept their locks", "sessions", ended)
	}
	if found := (&findings{askedAt: time.Now()}); s.watch.advice.due() && s.sendForWatch(found.look(), "the database cannot be checked") {
		s.watch.advice.consider(found, s.config.Log)
	}
}

// sendForWatch takes no slot, so it gets through when all others are stuck. It logs complaint if it fails.
func (s *Store) sendForWatch(q *pgx.QueuedQuery, complaint string) (succeeded bool) {
	_, err := s.lend(time.Now().Add(watchLimit), func(c *session) error { return c.send(q) })
	if err != nil {
		s.config.Log.Warn(complaint, "error", err)
	}
	return err == nil
}

func (s *Store) noteUnfit(reason error) {
	wasUnfit := s.Unfit() != nil
	s.watch.unfit.Store(&reason)
	if reason != nil {
		s.config.Log.Error("no payment can commit", "error", reason)
	} else if wasUnfit {
		s.config.Log.Info("payments can commit again")
	}
}
