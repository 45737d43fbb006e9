package postgres_test

import (
	"testing"

	tl "safeledger/chaos/cases/testledger"
	"safeledger/chaos/scratch"
	"safeledger/chaos/scratch/scratchtest"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

func TestLoadWaitsForTheStandbyAndLeavesNoDeadRow(t *testing.T) {
	t.Parallel()
	if _, err := scratch.Binaries(t.Context()); err != nil {
		scratchtest.Missing(t, err)
	}
	server, err := scratch.Start(t.Context(), scratch.Options{}) // of its own: the setting holds for a whole server
	tl.Must(t, err)
	t.Cleanup(func() { tl.Must(t, server.Close()) })
	url, _, err := server.NewDatabase(t.Context())
	tl.Must(t, err)
	l := tl.At(t, url)
	p := l.Live(tl.Intent("k", payment.DirectDebit), tl.Approve)
	const place = `SELECT ctid::text FROM payment`
	before := l.Text(place)
	standby := func(name string) {
		l.Exec(`ALTER SYSTEM SET synchronous_standby_names = '` + name + `'`)
		l.Exec(`SELECT pg_reload_conf()`)
	}

	standby("absent")
	defer standby("")
	// The setting takes hold a little later, so the first loads may still be answered.
	tl.Await(t, "a load that waits for the standby", func() bool {
		_, err := l.Store.Load(t.Context(), ledger.Ref{Scope: tl.Scope, ID: p.ID})
		return err != nil && l.Int(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%wanted%'`) > 0
	})
	tl.Equal(t, "the row's place", l.Text(place), before)
}
