package postgres_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// tap stands between a store and PostgreSQL. It counts cancel requests, and can go silent.
type tap struct {
	cancels atomic.Int32
	epoch   atomic.Int32 // connections of an earlier one hear nothing more, not even an end
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func (p *tap) open(t *testing.T, databaseURL string) string {
	target, err := url.Parse(databaseURL)
	testkit.Must(t, err)
	port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { port.Close() })
	address := target.Host
	go func() {
		for client, err := port.Accept(); err == nil; client, err = port.Accept() {
			go p.carry(t.Context(), client, address)
		}
	}()
	target.Host, target.RawQuery = port.Addr().String(), "sslmode=disable"
	return target.String()
}

func (p *tap) carry(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	epoch := p.epoch.Load()
	go func() {
		_, _ = io.Copy(writerFunc(func(b []byte) (int, error) {
			if p.epoch.Load() != epoch {
				return len(b), nil
			}
			return client.Write(b)
		}), server)
		if p.epoch.Load() == epoch {
			client.Close()
		}
	}()
	cancelCode := []byte{0x04, 0xd2, 0x16, 0x2e}
	_, _ = io.Copy(writerFunc(func(b []byte) (int, error) {
		if len(b) >= 8 && bytes.Equal(b[4:8], cancelCode) {
			p.cancels.Add(1)
		}
		return server.Write(b)
	}), client)
}

func TestAnAbandonedCallSendsNoCancelRequestAndFreesItsSlot(t *testing.T) {
	l := newLedger(t)
	var link tap
	through := link.open(t, l.URL)
	store := l.Open(postgres.Config{URL: through, Pool: 1})
	p := l.Live(ledgertest.Intent("k", payment.DirectDebit))
	stale := ledgertest.Approve(&p)
	stale.Version++
	testkit.Equal(t, "a commit that prepares the statement", store.Commit(t.Context(), stale), ledger.ErrGuardLost)

	link.epoch.Add(1)
	if err := store.Commit(t.Context(), ledgertest.Approve(&p)); err == nil {
		t.Fatal("a commit was acknowledged over a silent link")
	}
	// The pool has one slot, and waits for it far less long than pgx drains a dead link.
	stored, err := store.Load(t.Context(), ledger.Ref{Scope: ledgertest.Scope, Key: "k"})
	testkit.Must(t, err)
	testkit.Equal(t, "the unacknowledged commit", stored.State, payment.Debited)
	testkit.Equal(t, "cancel requests", link.cancels.Load(), 0)

	plain, err := pgx.Connect(t.Context(), through)
	testkit.Must(t, err)
	defer plain.Close(t.Context())
	testkit.Must(t, plain.PgConn().CancelRequest(t.Context()))
	testkit.Await(t, "the tap to show that it can see one", func() bool { return link.cancels.Load() == 1 })
}

func TestACallerThatLeavesCostsNoConnection(t *testing.T) {
	l := newLedger(t)
	store := l.Open(postgres.Config{Pool: 1})
	const sessions = `SELECT coalesce(max(pid), 0) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`
	tx := lock(t, l, `LOCK instance`)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			_, _ = store.Sync(ctx, "one", 0) // fails at each lock_timeout
		}
	}()
	var pid int64
	testkit.Await(t, "the call to wait", func() bool { pid = l.Int(sessions); return pid != 0 })
	leave()
	testkit.Must(t, tx.Rollback(t.Context()))
	<-done
	_, err := store.Sync(t.Context(), "one", 0)
	testkit.Must(t, err)
	testkit.Equal(t, "its session lives on", l.Int(`SELECT count(*) FROM pg_stat_activity WHERE pid = $1`, pid), 1)
}
