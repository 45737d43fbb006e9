// Package postgres is the ledger on PostgreSQL. Every write is a set-based
// statement that serves whichever requests are waiting, so they share a commit.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// The URL stays out of the message: it may hold a password.
var errBadURL = fmt.Errorf("%w: the database URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE", ErrUnfit)

// roundTripLimit is when a silent connection is given up. It outlasts statement_timeout.
const roundTripLimit = 3 * time.Second

// Config says how to reach the ledger.
type Config struct {
	URL       string
	Pool      int           // most connections; 0 means 8
	Acquire   time.Duration // longest wait for one; 0 means roundTripLimit
	PgBouncer bool          // URL names a transaction pooler, where nothing outlives a transaction
}

// Store is a ledger.Store and a ledger.Admin.
type Store struct {
	config Config
	pool   *pgxpool.Pool

	writes   *group[write, struct{}]
	loads    *group[ledger.Ref, payment.Payment]
	standIns *group[standIn, payment.Change]
	scopes   *group[[32]byte, string]
}

// Open connects, and checks that the database is fit for this release.
func Open(ctx context.Context, config Config) (*Store, error) {
	pool, err := pgxpool.ParseConfig(config.URL)
	if err != nil {
		return nil, errBadURL
	}
	config.Acquire = cmp.Or(config.Acquire, roundTripLimit)
	pool.MaxConns = int32(cmp.Or(config.Pool, 8))
	pool.ConnConfig.ConnectTimeout = cmp.Or(pool.ConnConfig.ConnectTimeout, roundTripLimit)
	pool.PingTimeout, pool.BeforeConnect = config.Acquire, forbidCancel
	pool.AfterConnect = config.setUp
	if config.PgBouncer {
		pool.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	s := &Store{config: config}
	if s.pool, err = pgxpool.NewWithConfig(ctx, pool); err != nil {
		return nil, err
	}
	if err := s.checkFit(ctx); err != nil {
		s.pool.Close()
		return nil, err
	}
	s.writes = newGroup(s.writeAll)
	s.loads = newGroup(s.loadAll)
	s.standIns = newGroup(s.standInAll)
	s.scopes = newGroup(s.findScopes)
	return s, nil
}

// Close waits for statements in flight and disconnects.
func (s *Store) Close() { s.pool.Close() }

// session is one connection for one transaction.
type session struct {
	ctx       context.Context
	conn      *pgxpool.Conn
	pgBouncer bool
}

// with lends a connection to use, until ctx's deadline or roundTripLimit. A
// caller that merely leaves does not interrupt it: that would cost the connection.
// The pool discards a connection that comes back inside a transaction.
func (s *Store) with(ctx context.Context, use func(session) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	limit := time.Now().Add(roundTripLimit)
	if deadline, set := ctx.Deadline(); set && deadline.Before(limit) {
		limit = deadline
	}
	ctx, cancel := context.WithDeadline(context.Background(), limit)
	defer cancel()
	wait := ctx
	if s.pool.Stat().IdleConns() == 0 { // a short timer wakes a thread, so it is set only if there may be a wait
		limited, cancel := context.WithTimeout(ctx, s.config.Acquire)
		defer cancel()
		wait = limited
	}
	conn, err := s.pool.Acquire(wait)
	if err != nil {
		return fmt.Errorf("waiting for a ledger connection: %w", err)
	}
	defer conn.Release()
	return use(session{ctx, conn, s.config.PgBouncer})
}

// send makes one round trip. Unless it says BEGIN, that is one transaction,
// and it returns only once the commit is acknowledged.
func (s session) send(statements ...*pgx.QueuedQuery) error {
	var batch pgx.Batch
	if s.pgBouncer {
		batch.Queue(tuning, true)
	}
	batch.QueuedQueries = append(batch.QueuedQueries, statements...)
	return s.conn.SendBatch(s.ctx, &batch).Close()
}

// send runs statements as one transaction, in one round trip.
func (s *Store) send(ctx context.Context, statements ...*pgx.QueuedQuery) error {
	return s.with(ctx, func(c session) error { return c.send(statements...) })
}

func statement(sql string, args ...any) *pgx.QueuedQuery {
	return &pgx.QueuedQuery{SQL: sql, Arguments: args}
}

// query is a statement that scans each row into targets, then calls each.
func query(sql string, args, targets []any, each func()) *pgx.QueuedQuery {
	q := statement(sql, args...)
	q.Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, targets, func() error { each(); return nil })
		return err
	})
	return q
}

// once is the each of a query for at most one row.
func once() {}
