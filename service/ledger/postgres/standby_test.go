package postgres_test

import (
	"testing"

	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
)

func TestLoadWaitsForTheStandbyAndLeavesNoDeadRow(t *testing.T) {
	t.Parallel()
	if _, err := scratchdb.Binaries(t.Context()); err != nil {
		testkit.Missing(t, err)
	}
	server, err := scratchdb.Start(t.Context(), scratchdb.Options{}) // of its own: the setting holds for a whole server
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, server.Close()) })
	url, _, err := server.NewDatabase(t.Context())
	testkit.Must(t, err)
	l := ledgertest.At(t, url)
	p := l.Live(ledgertest.Intent("k", payment.DirectDebit), ledgertest.Approve)
	const place = `SELECT ctid::text FROM payment`
	before := l.Text(place)
	standby := func(name string) {
		l.Exec(`ALTER SYSTEM SET synchronous_standby_names = '` + name + `'`)
		l.Exec(`SELECT pg_reload_conf()`)
	}

	standby("absent")
	defer standby("")
	// The setting takes hold a little later, so the first loads may still be answered.
	testkit.Await(t, "a load that waits for the standby", func() bool {
		_, err := l.Store.Load(t.Context(), ledger.Ref{Scope: ledgertest.Scope, ID: p.ID})
		return err != nil && l.Int(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%wanted%'`) > 0
	})
	testkit.Equal(t, "the row's place", l.Text(place), before)
}
