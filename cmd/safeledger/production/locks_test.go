package production

import (
	"net/url"
	"testing"
	"time"

	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/internal/testkit"
)

// withoutSync is a batch but for its last message, without which the server neither commits nor times out.
func withoutSync(batch []byte) []byte { return batch[:len(batch)-5] }

const waitingWithLocks = `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database()
	AND wait_event = 'ClientRead' AND xact_start < now() - interval '300 ms' AND pid IN (SELECT pid FROM pg_locks WHERE locktype IN ('advisory', 'transactionid')))`

func TestADeadHostsLocksAreFreed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		batchesBefore int
		walletDown    bool
	}{"intent": {}, "stand-in": {batchesBefore: 1, walletDown: true}} {
		t.Run(name, func(t *testing.T) {
			s := newSiteOfPlainRole(t)
			s.run("switches", "set", "--reason", "test", "standin.enabled=true", "standin.currency=EUR", "standin.floor=1000",
				"standin.account-cap=100000", "standin.account-count=100", "standin.global-cap=10000000")
			network, database := frontOf(t, s.database)
			dying, other := s.serve(launch{database: database}), s.serve(launch{})
			dying.sellAll(accounts) // Every account is now known to be able to pay.
			s.walletDown.Store(c.walletDown)
			dying.sellAll(8) // The statements are now prepared, so the batch that is cut will run.

			last := s.newSale()
			network.loseAt(account(last), c.batchesBefore, withoutSync)
			go dying.repeat(last)
			testkit.Await(t, "the batch", network.hasStruck)
			testkit.Must(t, dying.Stop())
			testkit.Await(t, "the locks to be held", func() bool { return ask[bool](t, s.database, waitingWithLocks) })
			s.run("switches", "set", "rollout.kill-switch=true", "--reason", "test")
			s.run("switches", "set", "standin.floor=500", "--reason", "test")
			within(t, 14*time.Second, "the locks are freed", func() bool { return !ask[bool](t, s.database, waitingWithLocks) })
			other.recovers()
			s.walletDown.Store(false)
			other.wantBooksToMatch()
		})
	}
}

func TestTheKillSwitchIsSetAndAppliedWhateverRowsAreLocked(t *testing.T) {
	s := newSite(t)
	s.run("switches", "set", "rollout.hold-capture-percent=100", "--reason", "test")
	in := s.serve(launch{})
	in.sellAll(3)
	_, err := connect(t, s.database).Exec(t.Context(), `BEGIN; SELECT FROM switch_change FOR UPDATE; SELECT FROM instance FOR UPDATE;
		SELECT FROM payment FOR UPDATE; LOCK exposure, standing`)
	testkit.Must(t, err)
	s.run("switches", "set", "rollout.kill-switch=true", "--reason", "test")
	within(t, 5*time.Second, "the instance applies it", func() bool { return in.metric("switches_version") == 2 })
}

// wantUndisturbed allows for the few sales that share the fate of what is stuck.
func wantUndisturbed(t *testing.T, sales tally, few int) {
	t.Helper()
	if t.Logf("%+v", sales); sales.failed+sales.slow > few**slack {
		t.Error("too many other sales failed or were slow")
	}
}

func TestALockedRowDelaysOnlyItsOwnKey(t *testing.T) {
	s := newSite(t)
	in := s.serve(launch{})
	in.sellAll(1)
	idle := connect(t, s.database)
	_, err := idle.Exec(t.Context(), `BEGIN; UPDATE payment SET attempts = attempts`)
	testkit.Must(t, err)
	stop := in.load(50)
	for range 20 {
		go in.repeat(0)
		time.Sleep(200 * time.Millisecond)
	}
	wantUndisturbed(t, stop(), 2)
	testkit.Must(t, idle.Close(t.Context()))
	in.recovers()
	in.wantBooksToMatch()
}

func TestASilentConnectionFailsOnlyTheSalesOnIt(t *testing.T) {
	s := newSite(t)
	network, database := frontOf(t, s.database)
	in := s.serve(launch{database: database})
	stop := in.load(100)
	in.sellAll(50)
	network.loseAt("SALE-", 0, func([]byte) []byte { return nil })
	testkit.Await(t, "the next intent", network.hasStruck)
	time.Sleep(4 * time.Second)
	wantUndisturbed(t, stop(), 5)
	in.recovers()
	in.wantBooksToMatch()
}

func TestAFirewallForgetsEveryConnection(t *testing.T) {
	s := newSite(t)
	u, err := url.Parse(s.database)
	testkit.Must(t, err)
	firewall, err := link.Open(t.Context(), process.Loopback, u.Host)
	testkit.Must(t, err)
	defer firewall.Close()
	u.Host = firewall.Addr()
	in := s.serve(launch{database: u.String()})
	stop := in.load(100)
	in.sellAll(50)
	heal := firewall.Hurt(link.Harm{BlackHole: true})
	time.Sleep(7 * time.Second)
	testkit.Must(t, heal())
	in.recovers()
	stop()
	in.wantBooksToMatch()
}

func TestSessionsThatBeganReadOnlyAreNotKept(t *testing.T) {
	s := newSite(t)
	in := s.serve(launch{})
	in.sellAll(3)
	operator := connect(t, s.database)
	readOnly := func(on string) {
		_, err := operator.Exec(t.Context(), `ALTER DATABASE `+operator.Config().Database+` SET default_transaction_read_only = `+on)
		testkit.Must(t, err)
	}
	readOnly("on")
	_, err := operator.Exec(t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	testkit.Must(t, err)
	for range 20 {
		wantIn(t, in.sell(), "503")
	}
	wantIn(t, in.probe("/readyz"), "503")
	readOnly("off")
	in.recovers()
	in.wantBooksToMatch()
}
