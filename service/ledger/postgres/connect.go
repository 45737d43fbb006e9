package postgres

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// tuning bounds every statement on the server, and pins the plans: each one
// probes an index for a few rows, whatever the statistics said when it was cached.
const tuning = `SELECT set_config('statement_timeout', '2s', $1), set_config('lock_timeout', '500ms', $1),
	set_config('idle_in_transaction_session_timeout', '1s', $1), set_config('plan_cache_mode', 'force_generic_plan', $1),
	set_config('jit', 'off', $1), set_config('enable_seqscan', 'off', $1), set_config('enable_bitmapscan', 'off', $1),
	set_config('enable_hashjoin', 'off', $1), set_config('enable_mergejoin', 'off', $1)`

// roomSQL frees one large block. From then on glibc keeps twice as much for the
// session, where it would return each statement's memory to the kernel and fault it in again.
const roomSQL = `SELECT octet_length(repeat(' ', $1))`

// setUp tunes a new connection.
func (c Config) setUp(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, roundTripLimit)
	defer cancel()
	return conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: []*pgx.QueuedQuery{
		statement(tuning, c.PgBouncer), // behind a pooler, for this transaction only
		statement(roomSQL, 1<<20),
	}}).Close()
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
