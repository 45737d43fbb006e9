package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func newLedger(t *testing.T) *ledgertest.Ledger {
	t.Parallel()
	return ledgertest.New(t)
}

// contend has every store try each of n things at once, in orders of their
// own, and wants each to be won exactly once. A deadlock would show as an error.
func contend(t *testing.T, stores []*postgres.Store, n int, try func(s *postgres.Store, i int) error) {
	wins := make([]atomic.Int32, n)
	var running sync.WaitGroup
	for seed, store := range stores {
		for _, i := range rand.New(rand.NewPCG(1, uint64(seed))).Perm(n) {
			running.Go(func() {
				if err := try(store, i); err == nil {
					wins[i].Add(1)
				} else if !errors.Is(err, ledger.ErrGuardLost) {
					t.Error(err)
				}
			})
		}
	}
	running.Wait()
	for i := range wins {
		testkit.Equal(t, "winners", wins[i].Load(), 1)
	}
}

func TestSeveralStoresRaceWithoutDeadlockOrADoubleWin(t *testing.T) {
	l := newLedger(t)
	const n = 200
	stores := []*postgres.Store{l.Store, l.Open(postgres.Config{}), l.Open(postgres.Config{}), l.Open(postgres.Config{PgBouncer: true})}
	contend(t, stores, n, func(s *postgres.Store, i int) error {
		in := ledgertest.Intent(strconv.Itoa(i), payment.HoldCapture)
		in.Account = strconv.Itoa(i % 7)
		return s.Begin(t.Context(), in)
	})
	contend(t, stores, n, func(s *postgres.Store, i int) error {
		p, err := s.Load(t.Context(), ledger.Ref{Scope: ledgertest.Scope, Key: strconv.Itoa(i)})
		switch {
		case err != nil:
			return err
		case p.State != payment.Pending:
			return ledger.ErrGuardLost
		case i%3 == 0:
			return s.Commit(t.Context(), ledgertest.Approve(&p))
		case i%3 == 1:
			return s.Commit(t.Context(), ledgertest.StandIn(&p))
		}
		_, err = s.CommitStandIn(t.Context(), p, func(payment.Standing) payment.Change { return ledgertest.StandIn(&p) })
		return err
	})
	testkit.Equal(t, "events", l.Int(`SELECT count(*) FROM outbox`), n)
	const counted = `SELECT sum(amount) FROM exposure WHERE (account = '') = $1`
	testkit.Equal(t, "counters", [2]int64{l.Int(counted, true), l.Int(counted, false)}, [2]int64{133 * 2500, 133 * 2500})

	var claimed sync.Map
	var workers sync.WaitGroup
	for i := range 3 * len(stores) {
		workers.Go(func() {
			for store, found := stores[i%len(stores)], true; found; {
				claims, err := store.Claim(t.Context(), ledgertest.EveryLane(5, time.Hour))
				if found = false; err != nil {
					t.Error(err)
					return
				}
				for c := range claims {
					change := c.Recover("d")
					if found = true; c.State == payment.Capturing {
						change = c.Capture()
					}
					if _, twice := claimed.LoadOrStore(c.ID, true); twice {
						t.Errorf("%s was claimed twice", c.ID)
					} else if err := store.Commit(t.Context(), change); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	workers.Wait()
	testkit.Equal(t, "finished", l.Int(`SELECT count(*) FROM payment WHERE queue = '' AND version = 3`), n)
	testkit.Equal(t, "exposure left", l.Int(`SELECT count(*) FROM exposure WHERE amount <> 0 OR count <> 0`), 0)
}

func lock(t *testing.T, l *ledgertest.Ledger, sql string) pgx.Tx {
	tx, err := l.SQL.Begin(t.Context())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(t.Context(), sql)
	testkit.Must(t, err)
	return tx
}

func TestOneLockedOrBadRowDoesNotFailItsNeighbours(t *testing.T) {
	l := newLedger(t)
	var errs [6]error
	failures := func() (which string) {
		for i, err := range errs {
			if err != nil {
				which += fmt.Sprint(i, errors.Is(err, ledger.ErrGuardLost), " ")
			}
		}
		return which
	}
	l.Store.ShareBegins(len(errs), func(i int) {
		in := ledgertest.Intent(strconv.Itoa(i), payment.DirectDebit)
		if i == 5 {
			in.Account = "\x00"
		}
		errs[i] = l.Store.Begin(t.Context(), in)
	})
	testkit.Equal(t, "failed intents", failures(), "5 false ")

	var changes []payment.Change
	for i := range 5 {
		changes = append(changes, ledgertest.Approve(new(l.Load(strconv.Itoa(i)))))
	}
	changes[2].WalletID = "\xff"
	changes[3].Version++
	errs[5] = nil
	lock(t, l, `SELECT FROM payment WHERE idem_key = '1' FOR UPDATE`)
	l.Store.ShareCommits(len(changes), func(i int) { errs[i] = l.Store.Commit(t.Context(), changes[i]) })
	testkit.Equal(t, "failed commits", failures(), "1 false 2 false 3 true ")
	testkit.Equal(t, "published", l.Text(`SELECT string_agg(idem_key, ' ' ORDER BY idem_key) FROM outbox JOIN payment ON id = payment_id`), "0 4")
}

func TestRivalsInOneStatementHaveOneWinner(t *testing.T) {
	l := newLedger(t)
	var wins atomic.Int32
	count := func(err error) {
		if err == nil {
			wins.Add(1)
		} else if !errors.Is(err, ledger.ErrGuardLost) {
			t.Error(err)
		}
	}
	l.Store.ShareBegins(8, func(int) { count(l.Store.Begin(t.Context(), ledgertest.Intent("k", payment.DirectDebit))) })
	testkit.Equal(t, "intents", wins.Swap(0), 1)
	p := l.Load("k")
	l.Store.ShareCommits(8, func(int) { count(l.Store.Commit(t.Context(), ledgertest.StandIn(&p))) })
	testkit.Equal(t, "commits", wins.Swap(0), 1)
	testkit.Equal(t, "events and exposure", l.Text(`SELECT (SELECT count(*) FROM outbox) || ' ' || max(amount) FROM exposure`), "1 2500")
}

// shareStandIns decides five sales in one transaction, with room for two. The first so many have been decided meanwhile.
func shareStandIns(t *testing.T, overtaken int) (approvedAndOverTheCap string) {
	t.Helper()
	l := newLedger(t)
	l.Live(ledgertest.Intent("known", payment.DirectDebit), ledgertest.Approve)
	testkit.Must(t, l.Store.SetSwitches(t.Context(), map[string]string{
		"standin.enabled": "true", "standin.currency": "EUR", "standin.floor": "2500",
		"standin.account-cap": "7499", "standin.account-count": "9", "standin.global-cap": "99999",
	}, "test", "test"))
	var sales []payment.Payment
	for i := range 5 {
		sales = append(sales, l.Live(ledgertest.Intent(strconv.Itoa(i), payment.DirectDebit)))
		if i < overtaken {
			testkit.Must(t, l.Store.Commit(t.Context(), sales[i].Decline(payment.WalletUnavailable)))
		}
	}
	l.Store.ShareStandIns(len(sales), func(i int) {
		_, err := l.Store.CommitStandIn(t.Context(), sales[i], func(s payment.Standing) payment.Change { return sales[i].StandIn(s, time.Hour) })
		if i < overtaken && !errors.Is(err, ledger.ErrGuardLost) || i >= overtaken && err != nil {
			t.Errorf("sale %d: %v", i, err)
		}
	})
	testkit.Equal(t, "exposure", l.Text(`SELECT max(amount)::text FROM exposure`), "5000")
	return l.Text(`SELECT count(*) FILTER (WHERE mode = 'STAND_IN') || ' ' || count(*) FILTER (WHERE missed_limit = 'account-cap') FROM payment`)
}

func TestStandInsInOneTransactionSeeEachOthersReservations(t *testing.T) {
	testkit.Equal(t, "approved and over the cap", shareStandIns(t, 0), "2 3")
}

func TestAStandInThatLosesItsGuardTakesNoRoomFromAnother(t *testing.T) {
	for try := range 5 { // The calls arrive in any order.
		t.Run(strconv.Itoa(try), func(t *testing.T) { testkit.Equal(t, "approved and over the cap", shareStandIns(t, 2), "2 1") })
	}
}

func TestLoadWaitsForACommitInProgressAndClaimDoesNot(t *testing.T) {
	l := newLedger(t)
	l.Live(ledgertest.Intent("k", payment.HoldCapture), ledgertest.Approve)
	l.Live(ledgertest.Intent("free", payment.HoldCapture), ledgertest.Approve)
	tx := lock(t, l, `UPDATE payment SET last_error = 'landed' WHERE idem_key = 'k'`)
	claims, err := l.Store.Claim(t.Context(), ledgertest.EveryLane(5, time.Hour))
	testkit.Must(t, err)
	keys := ""
	for c := range claims {
		keys += c.Key
	}
	testkit.Equal(t, "claimed", keys, "free")

	loaded := make(chan string, 1)
	go func() {
		for t.Context().Err() == nil { // it may run into lock_timeout, and must then fail rather than answer
			if p, err := l.Store.Load(t.Context(), ledger.Ref{Scope: ledgertest.Scope, Key: "k"}); err == nil {
				loaded <- p.LastError
				return
			}
		}
	}()
	testkit.Await(t, "Load to wait", func() bool {
		return len(loaded) > 0 || l.Int(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0
	})
	testkit.Must(t, tx.Commit(t.Context()))
	testkit.Equal(t, "loaded", <-loaded, "landed")
}
