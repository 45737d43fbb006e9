package production

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
)

// node is a PostgreSQL server of one test's own, with default settings.
type node struct {
	scratchdb.Cluster
	t             *testing.T
	home          process.Home
	bin           string
	port          process.Port
	password      string
	latestProcess *process.Process
}

func newNode(t *testing.T, password string) *node {
	bin, err := scratchdb.Binaries(t.Context())
	if err != nil {
		testkit.Missing(t, err)
	}
	server, err := filepath.EvalSymlinks(filepath.Join(bin, "postgres")) // The other tools are beside the real file.
	testkit.Must(t, err)
	bin = filepath.Dir(server)
	var cleanup process.Cleanup
	t.Cleanup(func() { testkit.Must(t, cleanup.Close()) })
	n := &node{t: t, bin: bin, password: password}
	n.home, err = process.NewHome("postgres")
	testkit.Must(t, err)
	cleanup.Add(n.home.Remove)
	n.port, err = cleanup.Port(t.Context(), process.Loopback)
	testkit.Must(t, err)
	n.Log, err = cleanup.Log(n.home.Dir, "postgres")
	testkit.Must(t, err)
	n.URL = n.through(n.port.Addr)
	n.Launch = func() (process.Running, error) {
		n.latestProcess, err = n.home.Start(n.Log, syscall.SIGQUIT, filepath.Join(bin, "postgres"),
			"-D", "data", "-h", process.Loopback, "-p", strconv.Itoa(n.port.Number), "-k", "", "-c", "wal_retrieve_retry_interval=100ms")
		return n.latestProcess, err
	}
	cleanup.Add(n.Crash)
	return n
}

// through is the manual's form of URL, with another address in it.
func (n *node) through(addr string) string { return scratchdb.SuperuserURL(addr, n.password).String() }

func (n *node) tool(program string, args ...string) {
	p, err := n.home.Start(n.Log, syscall.SIGTERM, filepath.Join(n.bin, program), args...)
	testkit.Must(n.t, err)
	testkit.Must(n.t, n.Log.Explain(p.Wait(n.t.Context())))
}

func (n *node) start() { testkit.Must(n.t, n.Start(n.t.Context())) }

func newPrimary(t *testing.T) *node {
	t.Parallel()
	return newCluster(t, rand.Text())
}

func newCluster(t *testing.T, password string) *node {
	n := newNode(t, password)
	testkit.Must(t, n.home.WriteFile("password", n.password))
	n.tool("initdb", "--pgdata=data", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	n.start()
	return n
}

// newStandby copies the primary, and follows it through addr.
func (n *node) newStandby(addr string) *node {
	standby := newNode(n.t, n.password)
	standby.tool("pg_basebackup", "--pgdata=data", "--dbname="+n.through(addr), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	standby.start()
	n.awaitStandby("state = 'streaming'")
	return standby
}

func (n *node) awaitStandby(condition string) {
	testkit.Await(n.t, "a standby with "+condition, func() bool {
		return ask[bool](n.t, n.URL, `SELECT EXISTS (SELECT FROM pg_stat_replication WHERE `+condition+`)`)
	})
}

func (n *node) exec(sql string) {
	n.t.Helper()
	testkit.Must(n.t, scratchdb.Exec(context.Background(), n.URL, sql))
}

// reload changes a setting of the running server.
func (n *node) reload(name, value string) {
	n.exec(fmt.Sprintf(`ALTER SYSTEM SET %s = '%s'`, name, value))
	n.exec(`SELECT pg_reload_conf()`)
	testkit.Await(n.t, name+" to change", func() bool { return ask[string](n.t, n.URL, `SHOW `+name) == value })
}

// handOverTo is a planned switchover: the primary stops cleanly, the standby is promoted, and the old primary returns as its standby.
func (n *node) handOverTo(standby *node) {
	n.exec(fmt.Sprintf(`ALTER SYSTEM SET primary_conninfo = '%s'`, standby.URL))
	n.stop()
	standby.exec(`SELECT pg_promote()`)
	testkit.Must(n.t, n.home.WriteFile("data/standby.signal", ""))
	n.start()
}

// client runs one of PostgreSQL's client programs as the test's own user.
func (n *node) client(program string, args ...string) {
	n.t.Helper()
	if out, err := exec.CommandContext(n.t.Context(), filepath.Join(n.bin, program), args...).CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v: %s", program, err, out)
	}
}

func (n *node) dump() (file string) {
	file = filepath.Join(n.t.TempDir(), "ledger.dump")
	n.client("pg_dump", "--format=custom", "--file", file, n.URL)
	return file
}

// restore loads a dump into a new database.
func (n *node) restore(dump, database string) {
	n.exec(`CREATE DATABASE ` + database + ` TEMPLATE template0`)
	n.client("pg_restore", "--exit-on-error", "--dbname", n.URL+"&dbname="+database, dump)
}

// baseBackup is a copy of the server's files. It is not started.
func (n *node) baseBackup() *node {
	backup := newNode(n.t, n.password)
	backup.tool("pg_basebackup", "--pgdata=data", "--dbname="+n.URL, "--checkpoint=fast", "--no-sync")
	return backup
}

// stop shuts the server down cleanly.
func (n *node) stop() {
	testkit.Must(n.t, n.latestProcess.Signal(syscall.SIGINT))
	testkit.Must(n.t, n.latestProcess.Wait(n.t.Context()))
	testkit.Must(n.t, n.Crash())
}
