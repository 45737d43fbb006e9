package sim_test

import (
	"testing"

	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/invariants/verdict"
)

func TestARehearsalAgreesOnlyWhileTheSQLAnswersAsTheMemoryDoes(t *testing.T) {
	url := testkit.Database(t)
	ledger, err := sim.OpenPostgres(t.Context(), url)
	testkit.Must(t, err)
	defer ledger.Close()
	onSQL := sim.Options{Ledger: ledger}
	// The refund waits out the settle window, so many polls find nothing before one finds it.
	s := parse(t, "{duration: 1s, sales: [{at: 0s, amount: 500}], with: [sink], faults: [{fault: wallet.lose-request}]}")
	rehearsed, agreed, err := sim.Rehearse(t.Context(), s, onSQL)
	testkit.Must(t, err)
	testkit.Equal(t, "agreed", agreed, true)
	testkit.Equal(t, "the history", rehearsed.Hash(), judged(t, s, onSQL).HistoryHash)

	// The ledger's clock now runs a tenth fast, so work falls due while the polls should still find nothing.
	testkit.Must(t, scratchdb.Exec(t.Context(), url, `ALTER FUNCTION ledger_now RENAME TO true_now;
		CREATE FUNCTION ledger_now() RETURNS timestamptz LANGUAGE sql STABLE AS $$ SELECT true_now() + (true_now() - '2000-01-01Z') / 10 $$`))
	_, checks, err := search.Simulate(t.Context(), s, onSQL, false)
	testkit.Must(t, err)
	testkit.Equal(t, search.LedgersAgree, verdict.Of(checks), verdict.Fail)
}
