package postgres_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

func wantUnfit(t *testing.T, url, advice string) {
	t.Helper()
	_, err := postgres.Open(t.Context(), postgres.Config{URL: url})
	if !errors.Is(err, postgres.ErrUnfit) || !strings.Contains(err.Error(), advice) {
		t.Errorf("got %v, want a refusal that says %q", err, advice)
	}
}

func TestConcurrentMigrationsAllSucceedAndApplyOnce(t *testing.T) {
	t.Parallel()
	url := testkit.Database(t)
	wantUnfit(t, url, "run `safeledger migrate`")
	var all errgroup.Group
	for range 3 {
		all.Go(func() error { return postgres.Migrate(t.Context(), url) })
	}
	testkit.Must(t, all.Wait())
	testkit.Equal(t, "versions recorded twice", ledgertest.At(t, url).Int(`SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version`), 0)
}

func TestOpenRefusesWhatAURLMustNotSet(t *testing.T) {
	l := newLedger(t)
	for parameter, advice := range map[string]string{
		"synchronous_commit=off": "sets synchronous_commit", "options=-c%20Statement_Timeout%3D0": "sets statement_timeout",
		"pool_max_conns=3": "--database-pool", "default_query_exec_mode=exec": "--pgbouncer",
	} {
		wantUnfit(t, l.URL+"&"+parameter, advice)
	}
}

func TestANewerSchemaIsUsedUnlessItsMigrationDeclaresOtherwise(t *testing.T) {
	l := newLedger(t)
	l.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	l.Exec(`INSERT INTO switch_change (at, who, why, changed, switches) VALUES (now(), 'ops', 'a newer release', '', '{"newer.switch": 7}')`)
	testkit.Must(t, postgres.Migrate(t.Context(), l.URL))
	store, err := postgres.Open(t.Context(), postgres.Config{URL: l.URL})
	testkit.Must(t, err)
	defer store.Close()
	testkit.Must(t, store.SetSwitches(t.Context(), map[string]string{"rollout.kill-switch": "true"}, "ops", "rolled back"))
	testkit.Equal(t, "the switches", l.Text(`SELECT concat_ws(' ', switches->>'newer.switch', switches->>'rollout.kill-switch')
		FROM switch_change ORDER BY version DESC LIMIT 1`), "7 true")

	l.Exec(`CREATE OR REPLACE FUNCTION oldest_compatible_schema() RETURNS integer LANGUAGE sql STABLE AS 'SELECT 999'`)
	wantUnfit(t, l.URL, "run a newer safeledger")
}

func TestRetentionPrunesNothingOpenUndeliveredRecentOrStoodIn(t *testing.T) {
	l := newLedger(t)
	const keep = 7 * 24 * time.Hour
	seeded := l.Seed()
	prune := func(limit int) int {
		n, err := l.Store.Prune(t.Context(), keep, limit)
		testkit.Must(t, err)
		return n
	}
	deliver := func() {
		notices, err := l.Store.Undelivered(t.Context(), ledger.RelayLease{Holder: "relay", For: time.Second, Fresh: 1000})
		testkit.Must(t, err)
		var events []ledger.Event
		for _, n := range notices {
			events = append(events, n.Event)
		}
		testkit.Must(t, l.Store.Relayed(t.Context(), ledger.RelayReport{Holder: "relay", Delivered: events}))
	}
	l.Advance(2 * keep)
	testkit.Equal(t, "undelivered events pruned", prune(1000), 0)
	deliver()
	l.Advance(keep - time.Hour)
	testkit.Equal(t, "recent events pruned", prune(1000), 0)
	l.Advance(2 * time.Hour)
	testkit.Equal(t, "one small batch", prune(2), 2)
	prune(1000)
	testkit.Equal(t, "events that a later round reads again", prune(1000), 0)
	for key, p := range seeded {
		var kept int64
		if p.Queue != payment.NoQueue || p.Exposure != "" {
			kept = int64(p.Events)
		}
		testkit.Equal(t, "events of "+key, l.Int(`SELECT count(*) FROM outbox WHERE payment_id = $1`, p.ID), kept)
		testkit.Equal(t, "the row of "+key, l.Load(key), p)
	}
}

func TestAnOperatorsChangeAndItsAuditLineCommitTogetherOrNotAtAll(t *testing.T) {
	l := newLedger(t)
	p := l.Live(ledgertest.Intent("k", payment.DirectDebit), ledgertest.Approve, ledgertest.Reverse, ledgertest.Die)
	change, err := p.Close()
	testkit.Must(t, err)
	if err := l.Store.CommitAction(t.Context(), change, "ops", "a reason that cannot be stored: \x00", "close"); err == nil {
		t.Fatal("the audit line was stored")
	}
	testkit.Equal(t, "without its audit line", l.Load("k"), p)
	testkit.Must(t, l.Store.CommitAction(t.Context(), change, "ops", "first", "close"))
	testkit.Equal(t, "a stale change", l.Store.CommitAction(t.Context(), change, "ops", "second", "close"), ledger.ErrGuardLost)
	testkit.Equal(t, "the trail", l.Text(`SELECT string_agg(why, ' ') FROM operator_action`), "first")
}
