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

// lookSQL only reads, so it waits for no standby.
const lookSQL = `
SELECT current_setting('fsync')::boolean, current_setting('transaction_read_only')::boolean,
	EXISTS (SELECT FROM unnest(ARRAY['payment', 'reversal', 'outbox', 'exposure', 'standing', 'switch_change', 'till_key']) name
		JOIN pg_class c ON c.oid = to_regclass(name) WHERE relpersistence <> 'p'),
	(SELECT coalesce(max(clock_timestamp() - query_start), '0') ` + ownSessions + ` AND wait_event = 'SyncRep')`

// A session that has part of a batch counts as active, so no timeout of the
// server's ends it, and a proxy hides its dead client from TCP keepalives. It
// has committed nothing, so ending it only frees its locks.
const endOrphansSQL = `
WITH orphan AS MATERIALIZED (
	SELECT pid ` + ownSessions + ` AND wait_event IN ('ClientRead', 'ClientWrite') AND xact_start < clock_timestamp() - $1::interval
)
SELECT count(*) FILTER (WHERE pg_terminate_backend(pid)) FROM orphan`

// sight is one look at the server.
type sight struct {
	fsync, readOnly, unlogged bool
	standbyWait               time.Duration // the longest that one of our commits has been waiting
	orphansEnded              int
}

func (v *sight) look() *pgx.QueuedQuery {
	return query(lookSQL, nil, []any{&v.fsync, &v.readOnly, &v.unlogged, &v.standbyWait}, once)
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

// lookAtServer takes no slot. If it cannot see the server, what it last saw still stands.
func (s *Store) lookAtServer() {
	var v sight
	var advice *findings
	start := time.Now()
	_, err := s.lend(start.Add(watchLimit), func(c *session) error {
		statements := []*pgx.QueuedQuery{v.look(), query(endOrphansSQL, []any{orphanAfter}, []any{&v.orphansEnded}, once)}
		if s.watch.advice.due() {
			advice = &findings{askedAt: time.Now()}
			statements = append(statements, advice.look())
		}
		return c.send(statements...)
	})
	log := s.config.Log
	if err != nil {
		log.Warn("the ledger cannot be reached", "error", err)
		return
	}
	if v.readOnly {
		s.pool.Reset() // A session keeps this setting, and its address may lead to a new primary by now.
	}
	// A statement abandoned before the one that has waited longest began is over.
	s.slots.free(start.Add(-v.standbyWait))
	if v.orphansEnded > 0 {
		log.Warn("ended ledger sessions that had lost their client and kept their locks", "sessions", v.orphansEnded)
	}
	if advice != nil {
		s.watch.advice.consider(advice, log)
	}
	unfit := v.unfit()
	if before := s.watch.unfit.Swap(&unfit); unfit != nil {
		log.Error("no payment can commit", "error", unfit)
	} else if before != nil && *before != nil {
		log.Info("payments can commit again")
	}
}
