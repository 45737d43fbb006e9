package production

import (
	"fmt"
	"net"
	"syscall"
	"testing"
	"time"

	"safeledger/internal/process"
	"safeledger/internal/testkit"
)

// pooler is PgBouncer in transaction mode, whose database "postgres" leads to any other.
type pooler struct {
	*process.Process
	t    *testing.T
	home process.Home
	port process.Port
}

func newPooler(t *testing.T, server *node, addr string) *pooler {
	program := testkit.Need(t, "pgbouncer")
	p := &pooler{t: t, home: server.home}
	var err error
	p.port, err = process.ReservePort(t.Context(), process.Loopback)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = p.port.Release() })
	testkit.Must(t, p.home.WriteFile("users", `"postgres" "`+server.password+`"`+"\n"))
	p.configure(addr, "postgres")
	p.Process, err = p.home.Start(server.Log, syscall.SIGKILL, program, "pgbouncer.ini")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = p.Stop() })
	testkit.Must(t, server.Log.Explain(process.Await(t.Context(), p.Done(), process.Accepts(p.port.Addr))))
	return p
}

func (p *pooler) configure(addr, database string) {
	host, port, _ := net.SplitHostPort(addr)
	testkit.Must(p.t, p.home.WriteFile("pgbouncer.ini", fmt.Sprintf(`[databases]
postgres = host=%s port=%s dbname=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
server_login_retry = 1
`, host, port, database, p.port.Number)))
}

var pooled = map[string]string{"pgbouncer": "true"}

func TestPgBouncerIsPointedAtACopyOfTheLedger(t *testing.T) {
	server := newPrimary(t)
	s := siteOn(t, server.URL)
	bouncer := newPooler(t, server, server.port.Addr)
	in := s.serve(launch{database: server.through(bouncer.port.Addr), flags: pooled})
	stop := in.load(100)
	in.sellAll(30)
	stop()
	in.wantBooksToMatch()

	// A dump and a restore give every type and table a new id.
	server.restore(server.dump(), "copied")
	bouncer.configure(server.port.Addr, "copied")
	testkit.Must(t, bouncer.Signal(syscall.SIGHUP))
	testkit.Await(t, "PgBouncer to move", func() bool {
		return ask[string](t, server.through(bouncer.port.Addr)+"&default_query_exec_mode=exec", `SELECT current_database()`) == "copied"
	})
	stop = in.load(100)
	time.Sleep(2 * time.Second)
	wantUndisturbed(t, stop(), 0)
	in.wantBooksToMatch()
	in.wantDiscreetLog()
}

func TestASwitchoverBehindPgBouncer(t *testing.T) {
	old := newPrimary(t)
	promoted := old.newStandby(old.port.Addr)
	s := siteOn(t, old.URL)
	address := newFront(t, old.port.Addr)
	bouncer := newPooler(t, old, address.addr)
	s.database = old.through(bouncer.port.Addr)
	in := s.serve(launch{flags: pooled})
	stop := in.load(30)
	in.sellAll(10)
	if _, err := s.try("migrate"); err == nil {
		t.Error("migrate went through a pooler, where its lock does not hold")
	}

	old.handOverTo(promoted)
	time.Sleep(3 * time.Second)
	address.target.Store(&promoted.port.Addr)
	in.recovers()
	stop()
	in.wantBooksToMatch()
}
