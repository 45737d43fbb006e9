package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ownMark starts each short statement of ours, so that the watch can tell those sessions
// from others. An operator's long reads go without it, and so are never ended.
const ownMark = "/* safeledger */"

// session is one connection for one transaction.
type session struct {
	store    *Store
	ctx      context.Context
	conn     *pgxpool.Conn
	lockWait time.Duration
	begun    bool   // A round trip has been made.
	ticket   string // A serving store shows this before anything else.
	// note, if it is set, adds what the transaction has seen to a serving store's marks. It is called after the commit.
	note func(*marks)
}

// with lends a connection to use, until ctx's deadline or roundTripLimit. A
// caller that merely leaves does not interrupt it: that would cost the connection.
func (s *Store) with(ctx context.Context, use func(*session) error) error {
	if err := s.Unfit(); err != nil {
		return err
	} else if s.config.Serving {
		return s.withTicket(ctx, use)
	}
	return s.withEvenIfUnfit(ctx, use)
}

// withEvenIfUnfit passes the fence too.
func (s *Store) withEvenIfUnfit(ctx context.Context, use func(*session) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	limit := time.Now().Add(roundTripLimit)
	if deadline, set := ctx.Deadline(); set && deadline.Before(limit) {
		limit = deadline
	}
	if !s.slots.take(min(s.config.Acquire, time.Until(limit))) {
		return errors.New("waiting for a ledger connection: all of --database-pool are in use")
	}
	abandoned, err := s.lend(limit, use)
	s.slots.giveBack(abandoned && s.config.Serving)
	return err
}

// lend reports whether it gave up on a statement that the server may still be working on.
// The pool discards a connection that comes back inside a transaction.
func (s *Store) lend(limit time.Time, use func(*session) error) (abandoned bool, err error) {
	ctx, cancel := context.WithDeadline(context.Background(), limit)
	defer cancel()
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return false, fmt.Errorf("connecting to the ledger: %w", err)
	}
	defer conn.Release()
	start := time.Now()
	if err = use(&session{store: s, ctx: ctx, conn: conn, lockWait: s.lockWait()}); err == nil {
		return false, nil
	}
	broken, timedOut := conn.Conn().IsClosed(), ctx.Err() != nil
	// What has ended one connection has usually spoilt the others too. A caller's own short deadline shows nothing of the kind.
	if sqlState(err) == readOnlyTransaction || broken && (!timedOut || time.Since(start) > roundTripLimit/2) {
		s.pool.Reset()
	}
	if sqlState(err) == diskFull {
		s.probe.diskWasFull.Store(true)
	}
	return broken && timedOut, withoutValues(err)
}

// leastLockWait is the lock timeout that sessions are given.
func (s *Store) leastLockWait() time.Duration {
	if s.config.Serving {
		return leastPatience
	}
	return longestLockWait
}

func (s *Store) lockWait() time.Duration {
	return max(s.leastLockWait(), min(s.pace.patience(), longestLockWait))
}

// send makes one round trip. Unless it says BEGIN, that is one transaction,
// and it returns only once the commit is acknowledged.
func (c *session) send(statements ...*pgx.QueuedQuery) error {
	if !c.begun {
		first := c.preamble()
		if c.ticket != "" {
			first = append(first, showTicket(c.ticket))
		}
		statements, c.begun = append(first, statements...), true
	}
	// The caller's statements stay as they are, since they may be sent again on another connection.
	marked := mapSlice(statements, func(q *pgx.QueuedQuery) *pgx.QueuedQuery {
		return &pgx.QueuedQuery{SQL: ownMark + q.SQL, Arguments: q.Arguments, Fn: q.Fn}
	})
	return c.conn.SendBatch(c.ctx, &pgx.Batch{QueuedQueries: marked}).Close()
}

// preamble sets what the session does not have already.
func (c *session) preamble() []*pgx.QueuedQuery {
	switch s := c.store; {
	case s.pooled.Load():
		pinned := []*pgx.QueuedQuery{statement(pinIsolation), statement(pinTransaction, true, milliseconds(c.lockWait))}
		if s.config.Serving {
			pinned = append(pinned, statement(leaveUselessSession))
		}
		return pinned
	case c.lockWait != s.leastLockWait():
		return []*pgx.QueuedQuery{statement(`SELECT set_config('lock_timeout', $1, true)`, milliseconds(c.lockWait))}
	}
	return nil
}

// send runs statements as one transaction, in one round trip.
func (s *Store) send(ctx context.Context, statements ...*pgx.QueuedQuery) error {
	return s.with(ctx, func(c *session) error { return c.send(statements...) })
}

// sendNoting is send for a transaction whose result a serving store must remember.
func (s *Store) sendNoting(ctx context.Context, note func(*marks), statements ...*pgx.QueuedQuery) error {
	return s.with(ctx, func(c *session) error {
		c.note = note
		return c.send(statements...)
	})
}

// sendUnguarded is send for what must work while the ledger is unfit or fenced.
func (s *Store) sendUnguarded(ctx context.Context, statements ...*pgx.QueuedQuery) error {
	return s.withEvenIfUnfit(ctx, func(c *session) error { return c.send(statements...) })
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

// once is a row callback that does nothing, for a query of at most one row.
func once() {}

// PostgreSQL's error codes, and classes of them.
const (
	dataException         = "22"
	constraintViolation   = "23"
	readOnlyTransaction   = "25006"
	transactionRollback   = "40"
	insufficientPrivilege = "42501"
	undefinedTable        = "42P01"
	diskFull              = "53100"
	programLimit          = "54"
	lockNotAvailable      = "55P03"
	transactionRefused    = "SL001" // The ledger's own refuse_transaction() raises this.
)

// sqlState is the code of an error from the server, and empty for any other.
func sqlState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

func hasState(err error, codesOrClasses ...string) bool {
	code := sqlState(err)
	return slices.ContainsFunc(codesOrClasses, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
}

// withoutValues rewords the errors that can quote a statement's arguments, which are keys and account numbers.
func withoutValues(err error) error {
	if hasState(err, dataException) {
		return &pgconn.PgError{Severity: "ERROR", Code: sqlState(err), Message: "the server could not take one of the values"}
	}
	if before, _, quotes := strings.Cut(err.Error(), "unable to encode"); quotes {
		return errors.New(before + "its type is not one that the driver can send")
	}
	return err
}
