// Package postgres is the ledger on PostgreSQL. Every write is a set-based
// statement that serves whichever requests are waiting, so they share a commit.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

const (
	// roundTripLimit is when a silent connection is given up. It outlasts statement_timeout.
	roundTripLimit = 3 * time.Second
	// connectLimit is how long each host of the URL is tried.
	connectLimit = 2 * time.Second
)

// Config says how to reach the ledger.
type Config struct {
	URL       string
	Pool      int           // most connections; 0 means 8
	Acquire   time.Duration // longest wait for one; 0 means roundTripLimit
	PgBouncer bool          // URL names a transaction pooler, where nothing outlives a transaction
	// Serving is set for an instance that takes payments. Its store insists on a
	// durable primary, watches that for as long as it is open, obeys the fence, and reports to Log.
	Serving bool
	Log     *slog.Logger
	// AnySchema leaves it to the caller to know that the schema has what it will use. It is not for a serving store.
	AnySchema bool
}

// Store is a ledger.Store and a ledger.Admin.
type Store struct {
	config  Config
	pool    *pgxpool.Pool
	pooled  atomic.Bool // Settings are pinned for each transaction, and not for the session.
	slots   *slots
	pace    pace
	watch   watch
	probe   probe
	witness witness

	usedKeys sync.Map // holds the ids of the till keys whose use is yet to be recorded

	writes   *group[write, struct{}]
	loads    *group[ledger.Ref, payment.Payment]
	standIns *group[standIn, payment.Change]
	scopes   *group[[32]byte, string]
}

// Open connects, and checks that the database is fit for this release. A store
// that does not serve takes a standby if there is no primary, since it may only want to read.
func Open(ctx context.Context, config Config) (*Store, error) {
	s, err := open(ctx, config, true)
	if errors.Is(err, pgconn.ErrStandbyConnection) && !config.Serving {
		return open(ctx, config, false)
	}
	return s, err
}

func open(ctx context.Context, config Config, wantPrimary bool) (*Store, error) {
	pool, err := parseURL(config.URL)
	if err != nil {
		return nil, err
	}
	config.Acquire, config.Pool = cmp.Or(config.Acquire, roundTripLimit), cmp.Or(config.Pool, 8)
	s := &Store{config: config, slots: newSlots(config.Pool)}
	if config.Serving {
		s.slots = newSlots(max(1, config.Pool-1)) // The watch needs a connection when all others are stuck.
	}
	s.pooled.Store(config.PgBouncer)
	s.witness.marks.written = make([]mark, config.Pool)
	pool.MaxConns, pool.PingTimeout = int32(config.Pool), config.Acquire
	pool.ConnConfig.ConnectTimeout = cmp.Or(pool.ConnConfig.ConnectTimeout, connectLimit)
	pool.BeforeConnect, pool.AfterConnect = forbidCancel, s.setUp
	if wantPrimary {
		preferPrimary(&pool.ConnConfig.Config)
	}
	if config.PgBouncer {
		pool.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, pool); err != nil {
		return nil, err
	}
	if err := s.checkFit(ctx); err != nil {
		s.pool.Close()
		return nil, err
	}
	apart := make(chan struct{}, connectionsApart)
	s.writes = newGroup(s.writeAll, (*write).subject, &s.pace, apart)
	s.loads = newGroup(s.loadAll, refSubject, &s.pace, apart)
	s.standIns = newGroup(s.standInAll, func(in *standIn) subject { return subject{account: in.Account} }, &s.pace, apart)
	s.standIns.serial = true
	s.scopes = newGroup(s.findScopes, func(*[32]byte) subject { return subject{} }, &s.pace, apart)
	if config.Serving {
		s.startWatch()
	}
	return s, nil
}

// Close waits for statements in flight and disconnects.
func (s *Store) Close() {
	s.stopWatch()
	s.signOff()
	s.pool.Close()
}

// Connections is how many connections are in use, and the most there can be.
func (s *Store) Connections() (inUse, limit int) {
	return int(s.pool.Stat().AcquiredConns()) + s.slots.abandoned(), s.config.Pool
}
