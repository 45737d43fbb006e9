package link_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func open(t *testing.T, upstream string) *link.Link {
	t.Helper()
	l, err := link.Open(t.Context(), process.Loopback, upstream)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, l.Close()) })
	return l
}

// toEcho is a link to a server that sends back what it gets.
func toEcho(t *testing.T) *link.Link {
	t.Helper()
	server, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			go func() { _, _ = io.Copy(conn, conn); _ = conn.Close() }()
		}
	}()
	return open(t, server.Addr().String())
}

func dial(t *testing.T, l *link.Link) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", l.Addr())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func echo(conn net.Conn, timeout time.Duration) error {
	_ = conn.SetDeadline(time.Now().Add(timeout))
	_, _ = conn.Write([]byte("x")) // The read tells what became of it.
	_, err := conn.Read(make([]byte, 1))
	return err
}

func TestALinkRefusesUntilItsLastOutageHeals(t *testing.T) {
	l := toEcho(t)
	old := dial(t, l)
	testkit.Must(t, echo(old, time.Minute))
	first, second := l.Hurt(link.Harm{Refuse: true}), l.Hurt(link.Harm{Refuse: true})
	if echo(old, time.Minute) == nil {
		t.Error("an open connection outlived the outage")
	}
	testkit.Must(t, first())
	if err := process.Accepts(l.Addr())(t.Context()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("dial during the second outage = %v", err)
	}
	testkit.Must(t, second())
	testkit.Must(t, echo(dial(t, l), time.Minute))
}

func TestABlackHoleLeavesWhatItDamagedSilentForGood(t *testing.T) {
	l := toEcho(t)
	used, idle := dial(t, l), dial(t, l)
	heal := l.Hurt(link.Harm{BlackHole: true})
	if err := echo(used, 500*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("echo in a black hole = %v", err)
	}
	testkit.Must(t, heal())
	if err := echo(used, 500*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("echo on a connection that lost a byte = %v", err)
	}
	testkit.Must(t, echo(idle, time.Minute))
}

func TestOverlappingDelaysAddUp(t *testing.T) {
	l := toEcho(t)
	conn := dial(t, l)
	l.Hurt(link.Harm{Delay: 40 * time.Millisecond})
	l.Hurt(link.Harm{Delay: 60 * time.Millisecond})
	sent := time.Now()
	testkit.Must(t, echo(conn, time.Minute))
	if took := time.Since(sent); took < 100*time.Millisecond {
		t.Errorf("the round trip took only %s", took)
	}
}

func TestALostAckLeavesItsCommitInTheDatabase(t *testing.T) {
	ctx := t.Context()
	database, err := url.Parse(testkit.Database(t))
	testkit.Must(t, err)
	connect := func() *pgx.Conn {
		conn, err := pgx.Connect(ctx, database.String())
		testkit.Must(t, err)
		t.Cleanup(func() { _ = conn.Close(context.Background()) })
		return conn
	}
	direct := connect()
	_, err = direct.Exec(ctx, "CREATE TABLE kept (n int)")
	testkit.Must(t, err)
	l := open(t, database.Host)
	database.Host = l.Addr()
	l.Hurt(link.Harm{LoseAcks: true})

	// With arguments pgx prepares the statement; the long one spans several reads.
	for write, args := range map[string][]any{
		"INSERT INTO kept VALUES (1)":                                  nil,
		"BEGIN; INSERT INTO kept VALUES (1); COMMIT":                   nil,
		"WITH i AS (INSERT INTO kept VALUES (length($1))) SELECT true": {strings.Repeat("x", 200_000)},
	} {
		conn := connect()
		for range 2 {
			_, err := conn.Exec(ctx, "SELECT FROM kept WHERE n = $1", 1)
			testkit.Must(t, err)
		}
		if _, err := conn.Exec(ctx, write, args...); err == nil {
			t.Errorf("%s was acknowledged", write)
		}
	}
	var rows int
	testkit.Must(t, direct.QueryRow(ctx, "SELECT count(*) FROM kept").Scan(&rows))
	if rows != 3 {
		t.Errorf("%d of 3 commits were applied", rows)
	}
}
