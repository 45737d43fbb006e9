package production

import (
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/service/ledger/postgres"
)

var (
	runs     = flag.Int("runs", 1, "how often each event that must not fence is tried")
	released = flag.String("released", "", "a binary of the released version to upgrade from, in place of a dump of its ledger")
)

// A setback takes a backup of a server. goBack then loses all that was
// committed since, and returns the address of the server that has the rest.
type setback func(t *testing.T, server *node) (goBack func() (addr string))

func dumpIntoAnotherCluster(t *testing.T, server *node) func() string {
	dump := server.dump()
	return func() string {
		other := newCluster(t, server.password)
		other.client("pg_restore", "--exit-on-error", "--dbname", other.URL, dump)
		testkit.Must(t, server.Crash())
		return other.port.Addr
	}
}

// dumpInPlace ends no session.
func dumpInPlace(_ *testing.T, server *node) func() string {
	dump := server.dump()
	return func() string {
		server.client("pg_restore", "--clean", "--exit-on-error", "--dbname", server.URL, dump)
		return server.port.Addr
	}
}

func pointInTime(t *testing.T, server *node) func() string {
	server.reload("wal_keep_size", "1GB")
	backup := server.baseBackup()
	server.exec(`SELECT pg_create_restore_point('wanted')`)
	return func() string {
		server.stop()
		testkit.Must(t, backup.home.WriteFile("data/postgresql.auto.conf", fmt.Sprintf(
			"restore_command = 'cp %s/data/pg_wal/%%f %%p'\nrecovery_target_name = 'wanted'\nrecovery_target_action = 'promote'\n", server.home.Dir)))
		testkit.Must(t, backup.home.WriteFile("data/recovery.signal", ""))
		backup.start()
		testkit.Await(t, "the recovery to end", func() bool { return !ask[bool](t, backup.URL, `SELECT pg_is_in_recovery()`) })
		return backup.port.Addr
	}
}

func laggingStandby(t *testing.T, server *node) func() string {
	feed, err := link.Open(t.Context(), process.Loopback, server.port.Addr)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = feed.Close() })
	standby := server.newStandby(feed.Addr())
	server.awaitStandby(`flush_lsn >= '` + ask[string](t, server.URL, `SELECT pg_current_wal_flush_lsn()::text`) + `'`)
	feed.Hurt(link.Harm{Refuse: true})
	return func() string {
		testkit.Must(t, server.Crash())
		standby.exec(`SELECT pg_promote()`)
		return standby.port.Addr
	}
}

// diskSnapshot keeps the lineage, so only a running instance can notice it.
func diskSnapshot(t *testing.T, server *node) func() string {
	backup := server.baseBackup()
	return func() string {
		testkit.Must(t, server.Crash())
		backup.start()
		return backup.port.Addr
	}
}

func (s *site) fence() (f postgres.Fence) {
	s.t.Helper()
	testkit.Must(s.t, json.Unmarshal([]byte(s.run("recover", "status", "--json")), &f))
	return f
}

// wantFenced tries all that a till can do with a sale that was lost, and with a new one.
func (in *instance) wantFenced(lostSale int) {
	t := in.site.t
	t.Helper()
	testkit.Await(t, "the fence to be reported", func() bool {
		for _, answer := range []string{
			in.repeat(lostSale), in.repeat(0), in.post("/v1/payments", "never-stored", `{"accountNo":"A","amount":1,"currency":"EUR"}`),
			in.post("/v1/reversals", "never-stored", fmt.Sprintf(`{"originalIdempotencyKey":"SALE-%d"}`, lostSale)),
			in.do(http.MethodGet, "http://"+in.api+"/v1/payments?idempotencyKey=SALE-0", "", ""),
		} {
			if answer[0] == '2' || answer[0] == '4' {
				t.Fatalf("a ledger that has gone back answered %s", answer)
			}
		}
		return in.metric("ledger_fenced") == 1 && strings.Contains(in.probe("/readyz"), "503 the ledger is fenced")
	})
	in.awaitLog("the ledger is fenced")
}

func (in *instance) awaitListening() *instance {
	testkit.Must(in.site.t, process.Await(in.site.t.Context(), in.Done(), process.Answers("http://"+in.ops+"/healthz")))
	return in
}

func (in *instance) drain() {
	testkit.Must(in.site.t, in.Signal(syscall.SIGTERM))
	<-in.Done()
}

// A PgBouncer keeps the instance's own connections open while the server behind it changes.
func TestALedgerThatWentBackBehindPgBouncerServesNobody(t *testing.T) {
	t.Parallel()
	for name, back := range map[string]setback{"a dump in place": dumpInPlace, "a disk snapshot": diskSnapshot} {
		t.Run(name, func(t *testing.T) {
			server := newPrimary(t)
			s := siteOn(t, server.URL)
			address := newFront(t, server.port.Addr)
			s.database = server.through(newPooler(t, server, address.addr).port.Addr)
			busy, idle := s.serve(launch{flags: pooled}), s.serve(launch{flags: pooled})
			busy.sellAll(3)
			goBack := back(t, server)
			busy.sellAll(3)

			calls := s.walletCalls.Load()
			address.target.Store(new(goBack()))
			idle.wantFenced(5) // It wrote nothing that is lost, and is asked first.
			busy.wantFenced(5)
			testkit.Equal(t, "wallet calls", s.walletCalls.Load(), calls)
			wantIn(t, s.fence().Cause, "has lost a change to a payment")
			s.run("recover", "resume", "--reason", "checked")
			busy.recovers()
			idle.recovers()
			busy.wantDiscreetLog()
		})
	}
}

// neverFences does something to a ledger under two instances that are selling, -runs times.
func neverFences(s *site, happen func()) {
	one, two := s.serve(launch{}), s.serve(launch{})
	for range *runs {
		stops := []func() tally{one.load(10), two.load(10)}
		one.sellAll(3)
		happen()
		one.recovers()
		two.recovers()
		for _, stop := range stops {
			stop()
		}
		s.wantNeverFenced(one, two)
	}
	one.wantBooksToMatch()
	one.drain()
	two.drain()
}

func (s *site) wantNeverFenced(instances ...*instance) {
	s.t.Helper()
	testkit.Equal(s.t, "the fence", s.fence(), postgres.Fence{})
	for _, in := range instances {
		testkit.Equal(s.t, "the log speaks of a fence", strings.Contains(in.log(), "fenced"), false)
	}
}

func TestARestartAndACrashRecoveryNeverFence(t *testing.T) {
	server := newPrimary(t)
	s := siteOn(t, server.URL)
	ends := []func(){server.stop, func() { testkit.Must(t, server.Crash()) }}
	for _, end := range ends {
		neverFences(s, func() { end(); server.start() })
	}
	for range *runs { // Here no instance outlives the server.
		for _, end := range ends {
			in := s.serve(launch{})
			in.sellAll(3)
			s.wantNeverFenced(in)
			testkit.Must(t, in.Stop())
			end()
			server.start()
		}
	}
	last := s.serve(launch{})
	s.wantNeverFenced(last)
	last.wantBooksToMatch()
}

func TestASynchronousFailoverNeverFences(t *testing.T) {
	primary := newPrimary(t)
	s := siteOn(t, primary.URL)
	address, database := frontOf(t, primary.URL)
	s.database = database
	failOver := func(withThePrimary func()) {
		standby := primary.newStandby(primary.port.Addr)
		primary.reload("synchronous_standby_names", "*")
		primary.awaitStandby("sync_state = 'sync'")
		time.Sleep(500 * time.Millisecond) // Sales go on meanwhile.
		testkit.Must(t, primary.Crash())
		withThePrimary()
		standby.exec(`SELECT pg_promote()`)
		address.target.Store(&standby.port.Addr)
		testkit.Must(t, os.RemoveAll(primary.home.Dir+"/data"))
		primary = standby
		primary.reload("synchronous_standby_names", "")
	}
	neverFences(s, func() { failOver(func() {}) })

	// An instance that dies with the primary cannot vouch, and need not.
	often := launch{flags: map[string]string{"switches-every": "50ms"}}
	survivor, victim := s.serve(often), s.serve(often)
	victim.sellAll(3)
	failOver(func() { testkit.Must(t, victim.Stop()) })
	survivor.recovers()
	s.wantNeverFenced(survivor)
	survivor.wantBooksToMatch()
}

func TestTheUpgradeFromTheReleasedVersionNeverFences(t *testing.T) {
	t.Parallel()
	for run := range *runs {
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			database := testkit.DurableDatabase(t)
			if *released == "" {
				dump, err := os.ReadFile("../../../service/testdata/ledger-v1.sql")
				testkit.Must(t, err)
				testkit.Must(t, scratchdb.Exec(t.Context(), database, string(dump)))
				s := siteOn(t, database)
				in := s.serve(launch{})
				wantIn(t, in.post("/v1/payments", rand.Text(), `{"accountNo":"ACCOUNT-0","amount":1,"currency":"EUR"}`), "APPROVED")
				s.wantNeverFenced(in)
				return
			}
			s := siteOf(t, *released, database)
			old := s.serve(launch{})
			stop := old.load(30)
			old.sellAll(5)
			s.bin = binary(t)
			s.run("migrate")
			old.recovers()
			upgraded := s.serve(launch{})
			upgraded.sellAll(5)
			stop()
			old.drain()
			s.wantNeverFenced(upgraded)
			upgraded.wantBooksToMatch()
		})
	}
}
