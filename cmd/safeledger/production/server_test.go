package production

import (
	"strings"
	"testing"
	"time"

	"safeledger/chaos/live"
	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
)

func TestASwitchoverBehindOneAddressThatMovesLate(t *testing.T) {
	old := newPrimary(t)
	promoted := old.newStandby(old.port.Addr)
	s := siteOn(t, old.URL)
	address, database := frontOf(t, old.URL)
	in := s.serve(launch{database: database})
	stop := in.load(30)
	in.sellAll(10)

	old.handOverTo(promoted)
	time.Sleep(3 * time.Second)
	wantIn(t, in.probe("/readyz"), "503")
	address.target.Store(&promoted.port.Addr)
	in.recovers()
	stop()
	in.wantBooksToMatch()
	in.wantDiscreetLog()
}

func TestASwitchoverBetweenTwoHostsOfTheURL(t *testing.T) {
	old := newPrimary(t)
	promoted := old.newStandby(old.port.Addr)
	s := siteOn(t, old.URL)
	s.database = old.through(old.port.Addr + "," + promoted.port.Addr)
	in := s.serve(launch{})
	stop := in.load(30)
	in.sellAll(10)

	old.handOverTo(promoted)
	in.recovers()
	s.run("switches", "set", "rollout.kill-switch=true", "--reason", "the standby is the URL's first host now")
	s.run("migrate")
	stop()
	in.wantBooksToMatch()
}

func TestAReloadCannotMakeCommitsAsynchronous(t *testing.T) {
	server := newPrimary(t)
	server.reload("wal_writer_delay", "10s")
	s := siteOn(t, server.URL)
	in := s.serve(launch{})
	in.sellAll(1)
	server.reload("synchronous_commit", "off")
	in.sellAll(10)

	testkit.Must(t, server.Crash())
	server.start()
	in.recovers()
	in.wantBooksToMatch()
}

func TestNoPaymentIsTakenWhileACrashCouldLoseIt(t *testing.T) {
	server := newPrimary(t)
	s := siteOn(t, server.URL)
	in := s.serve(launch{})
	for _, fault := range []struct {
		cause       string
		begin, lift func()
	}{
		{"fsync is off", func() { server.reload("fsync", "off") }, func() { server.reload("fsync", "on") }},
		{"UNLOGGED", func() { server.exec(`ALTER TABLE outbox SET UNLOGGED`) }, func() { server.exec(`ALTER TABLE outbox SET LOGGED`) }},
	} {
		fault.begin()
		s.refuses(launch{}, fault.cause)
		in.awaitReadiness("503")
		in.awaitLog(fault.cause)
		wantIn(t, in.sell(), "503")
		testkit.Equal(t, "ledger_unfit", in.metric("ledger_unfit"), 1)
		fault.lift()
		in.recovers()
	}
	in.wantBooksToMatch()
}

func TestAStalledStandbyLeaksNoSessions(t *testing.T) {
	primary := newPrimary(t)
	feed, err := link.Open(t.Context(), process.Loopback, primary.port.Addr)
	testkit.Must(t, err)
	defer feed.Close()
	primary.newStandby(feed.Addr())
	s := siteOn(t, primary.URL)
	one, two := s.serve(launch{}), s.serve(launch{})
	primary.reload("synchronous_standby_names", "*")
	primary.awaitStandby("sync_state = 'sync'")
	stops := []func() tally{one.load(20), two.load(20)}
	one.sellAll(10)

	resume := feed.Hurt(link.Harm{Refuse: true})
	var most int
	for end := time.Now().Add(*stall); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		most = max(most, ask[int](t, primary.URL, `SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'`))
	}
	// Each instance has a pool of 8, and one of the test's own sessions may still be closing.
	if t.Logf("most sessions: %d", most); most > 2*8+1 {
		t.Error("that is more than the pools hold")
	}
	wantIn(t, one.probe("/readyz"), "503")
	wantIn(t, two.probe("/readyz"), "503")
	wantIn(t, one.log(), "synchronous standby that does not answer")
	s.run("work", "list")

	testkit.Must(t, resume())
	one.recovers()
	two.recovers()
	for _, stop := range stops {
		stop()
	}
	one.wantBooksToMatch()
}

func TestWhatCannotBeSetForASessionIsReported(t *testing.T) {
	primary := newPrimary(t)
	s := siteOn(t, primary.URL)
	in := s.serve(launch{})
	failing := func(check string) float64 { return in.metric(`ledger_check_failing{check="` + check + `"}`) }
	checks := []string{"asynchronous-standby", "autovacuum", "full-page-writes", "clock-step"}
	testkit.Await(t, "the first look", func() bool { return failing(checks[0]) == 0 })
	for _, check := range checks {
		testkit.Equal(t, check, failing(check), 0)
	}
	primary.newStandby(primary.port.Addr)
	primary.reload("autovacuum", "off")
	primary.reload("full_page_writes", "off")
	primary.exec(`CREATE OR REPLACE FUNCTION ledger_now() RETURNS timestamptz LANGUAGE sql STABLE AS $$ SELECT statement_timestamp() + '1 min' $$`)
	for _, check := range checks {
		testkit.Await(t, check+" to fail", func() bool { return failing(check) == 1 })
		in.awaitLog(check)
	}
	in.sellAll(1)
}

func TestAFullDiskIsNotReady(t *testing.T) {
	t.Parallel()
	// The tables go into the container's 64 MiB of shared memory, which the server is told not to need.
	server, err := scratchdb.Start(t.Context(), scratchdb.Options{
		Image: testkit.PostgresImage(t), Durable: true, Settings: []string{"dynamic_shared_memory_type=mmap"},
	})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, server.Close()) })
	database, _, err := server.NewDatabase(t.Context())
	testkit.Must(t, err)
	exec := func(sql string) { testkit.Must(t, scratchdb.Exec(t.Context(), database, sql)) }
	shell := func(command string) { exec(`COPY (SELECT WHERE false) TO PROGRAM '` + command + `'`) }
	shell("mkdir /dev/shm/ledger")
	exec(`CREATE TABLESPACE small LOCATION '/dev/shm/ledger'`)
	exec(`ALTER ROLE postgres SET default_tablespace = small`)
	s := siteOn(t, database)
	in := s.serve(launch{})
	in.sellAll(10)

	shell("cat /dev/zero > /dev/shm/ballast || true")
	testkit.Await(t, "the last page to fill", func() bool { return strings.HasPrefix(in.sell(), "503") })
	for range 5 {
		wantIn(t, in.probe("/readyz"), "503")
	}
	in.awaitLog("No space left on device")
	shell("rm /dev/shm/ballast")
	in.recovers()
	in.wantBooksToMatch()
}

func TestAnotherProgramsMigrationsAreNotTakenForOurs(t *testing.T) {
	t.Parallel()
	for _, theirs := range []string{"1", "2", "3", "20240131120000"} {
		ledger := live.Deployment{Bin: binary(t), DatabaseURL: testkit.Database(t)}
		testkit.Must(t, scratchdb.Exec(t.Context(), ledger.DatabaseURL, `CREATE SCHEMA ledger;
			CREATE TABLE goose_db_version (id serial PRIMARY KEY, version_id bigint NOT NULL, is_applied boolean NOT NULL, tstamp timestamp DEFAULT now());
			INSERT INTO goose_db_version (version_id, is_applied) SELECT n, true FROM unnest(ARRAY[0, 1, 2, 3, `+theirs+`]) n WHERE n <= `+theirs+` GROUP BY n`))
		if _, err := ledger.Run(t.Context(), "migrate"); err == nil || !strings.Contains(err.Error(), "another program's migrations") {
			t.Errorf("beside version %s: got %v", theirs, err)
		}
		ledger.DatabaseURL += "&search_path=ledger" // The refusal advises this.
		_, err := ledger.SetUp(t.Context(), "shop")
		testkit.Must(t, err)
	}
}
