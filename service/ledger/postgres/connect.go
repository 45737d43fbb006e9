package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pin is a setting that the ledger gives its own sessions. No reload of the server's configuration changes it there.
type pin struct{ name, sql string }

// longestLockWait is the most that a statement waits for a lock. The serving store usually waits less.
const longestLockWait = 500 * time.Millisecond

var pins = []pin{
	// A till hears only what is durable, on the standby too if there is one.
	{"synchronous_commit", `CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END`},
	// A statement that follows a lock must see what its last holder wrote.
	{"default_transaction_isolation", `'read committed'`},
	// Every statement is bounded on the server.
	{"statement_timeout", `'2s'`}, {"lock_timeout", `$2`}, {"idle_in_transaction_session_timeout", `'1s'`},
	// A session whose client's host has died ends within about 10 s.
	{"tcp_keepalives_idle", `'4'`}, {"tcp_keepalives_interval", `'2'`}, {"tcp_keepalives_count", `'3'`}, {"tcp_user_timeout", `'10000'`},
	// Each statement probes an index for a few rows, whatever the statistics said when its plan was cached.
	{"plan_cache_mode", `'force_generic_plan'`}, {"jit", `'off'`}, {"enable_seqscan", `'off'`}, {"enable_bitmapscan", `'off'`},
	{"enable_hashjoin", `'off'`}, {"enable_mergejoin", `'off'`},
}

// pinSQL sets the pins, with $2 as the lock timeout. If $1, they last for this
// transaction only, and those of the socket are left out: it is then a pooler's.
func pinSQL(forTransaction bool) string {
	var calls []string
	for _, p := range pins {
		if !forTransaction || !strings.HasPrefix(p.name, "tcp_") {
			calls = append(calls, fmt.Sprintf("set_config('%s', %s, $1)", p.name, p.sql))
		}
	}
	return "SELECT " + strings.Join(calls, ", ")
}

var pinSession, pinTransaction = pinSQL(false), pinSQL(true)

// pinIsolation must be a transaction's first statement. The default is read before any statement can change it.
const pinIsolation = `SET transaction_isolation = 'read committed'`

// leaveUselessSession makes a pooler drop a server connection that can take no
// write. It would otherwise keep lending that one out after a switchover.
const leaveUselessSession = `SELECT pg_terminate_backend(pg_backend_pid()) WHERE current_setting('transaction_read_only') = 'on'`

// roomSQL frees one large block. From then on glibc keeps twice as much for the
// session, where it would return each statement's memory to the kernel and fault it in again.
const roomSQL = `SELECT octet_length(repeat(' ', $1))`

// setUp pins a new connection's settings, unless it leads to a pooler.
func (s *Store) setUp(ctx context.Context, conn *pgx.Conn) error {
	if s.pooled.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, roundTripLimit)
	defer cancel()
	if pooled, err := leadsToPooler(ctx, conn); err != nil || pooled {
		s.pooled.CompareAndSwap(false, pooled)
		return err
	}
	return conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: []*pgx.QueuedQuery{
		statement(pinSession, false, milliseconds(s.leastLockWait())),
		statement(roomSQL, 1<<20),
	}}).Close()
}

// leadsToPooler goes by the process id that the connection was given at the start, which a pooler makes up.
func leadsToPooler(ctx context.Context, conn *pgx.Conn) (bool, error) {
	var pid int64
	err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return err == nil && pid != int64(conn.PgConn().PID()), err
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// preferPrimary makes config take only the primary among its hosts, unless its URL has a wish of its own.
func preferPrimary(config *pgconn.Config) {
	validate := config.ValidateConnect
	if validate == nil {
		validate = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	config.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		err := validate(ctx, conn)
		if err != nil {
			// A pooler, which the process ids give away, would lend the same useless session to every later try.
			_ = conn.Exec(ctx, fmt.Sprintf("%s AND pg_backend_pid() <> %d", leaveUselessSession, conn.PID())).Close()
		}
		return err
	}
}

// forbidCancel stops pgx from sending a cancel request when it gives up on a
// connection. Cancelling a commit that waits for its standby would make it
// visible unreplicated. A cancel request needs a second dial, so that is refused.
func forbidCancel(_ context.Context, config *pgx.ConnConfig) error {
	var connected atomic.Pointer[pgconn.PgConn]
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if conn := connected.Load(); conn != nil {
			_ = conn.Conn().Close() // or pgx would hold the pool slot while it drains a dead link
			return nil, errors.New("the ledger never cancels a statement")
		}
		return dial(ctx, network, address)
	}
	config.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
		connected.Store(conn)
		return nil
	}
	return nil
}
