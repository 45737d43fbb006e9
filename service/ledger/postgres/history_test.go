package postgres_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
)

var sizes = flag.String("settled", "10000,1000000", "numbers of settled payments for BenchmarkHistory")

// openEach is how many payments are in each open state, whatever the history.
const openEach = 50

// withHistory is a ledger of settled payments, one in a hundred with an audit
// still to come, beside a fixed amount of open work that is all due.
func withHistory(t testing.TB, settled int) *ledgertest.Ledger {
	l := ledgertest.New(t)
	const insert = `INSERT INTO payment (id, amount, created_at, changed_at, quiet_at, decided_at, events, idem_key, scope, account, currency, mode,
		state, queue, due_at, hold_expires_at)
		SELECT lpad(to_hex(n), 32, '0')::uuid, 2500, now(), now(), now(), now(), 1, md5(n::text), 'shop', n % 5000, 'EUR', 'DIRECT_DEBIT', `
	l.Exec(insert+`CASE WHEN n % 100 = 0 THEN 'REVERSED' ELSE 'DEBITED' END, CASE WHEN n % 100 = 0 THEN 'audit' ELSE '' END,
		CASE WHEN n % 100 = 0 THEN now() + interval '1 day' END, NULL FROM generate_series(1, $1::int) n`, settled)
	l.Exec(insert+`(ARRAY['PENDING', 'REVERSAL_PENDING', 'REVERSAL_PENDING', 'HELD'])[n % 4 + 1], (ARRAY['pending', 'dead', 'work', 'work'])[n % 4 + 1],
		CASE WHEN n % 4 = 3 THEN now() + interval '1 day' ELSE now() END, CASE WHEN n % 4 = 3 THEN now() END
		FROM generate_series($1::int + 1, $1::int + $2::int) n`, settled, 4*openEach)
	l.Exec(`INSERT INTO outbox (payment_id, seq, at, delivered_at, type, from_state, to_state)
		SELECT id, 1, now(), CASE WHEN queue IN ('', 'audit') THEN now() END, 'PaymentApproved', 'PENDING', state FROM payment`)
	l.Exec(`VACUUM ANALYZE`)
	return l
}

var arguments = map[string]string{
	"sweeper": "(256)", "reconciler": "(256)", "reaper": "(256)", "claim": "(8, 0, 0, '{capture,audit,resolve}', '{8,8,8}', '{A,A,A}')",
	"holds": "(50000, 3, '30 s', 10)", "sync": "('one', 0)",
	"backlog": "(10000)", "undelivered": "('one', '0', 512, 64)", "deferred": "(10000)", "prune": "(604800000000, 256)",
}

// plan runs one of the store's statements as the store would, and takes it back.
func plan(t testing.TB, l *ledgertest.Ledger, name string) string {
	tx, err := l.SQL.Begin(t.Context())
	testkit.Must(t, err)
	defer func() { _ = tx.Rollback(context.Background()) }()
	_, err = tx.Exec(t.Context(), postgres.Tuning, true, "500")
	testkit.Must(t, err)
	_, err = tx.Exec(t.Context(), "PREPARE "+name+" AS "+postgres.Statements[name])
	testkit.Must(t, err)
	rows, err := tx.Query(t.Context(), "EXPLAIN (ANALYZE, BUFFERS, COSTS OFF, TIMING OFF) EXECUTE "+name+arguments[name])
	testkit.Must(t, err)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	testkit.Must(t, err)
	return strings.Join(lines, "\n")
}

func TestBackgroundQueriesReadOpenWorkAndNotHistory(t *testing.T) {
	t.Parallel()
	l := withHistory(t, 10_000)
	rowCounts := regexp.MustCompile(`(?:rows=|Removed by Filter: )(\d+)`)
	for name := range postgres.Statements {
		explained := plan(t, l, name)
		counts := rowCounts.FindAllStringSubmatch(explained, -1)
		tooMany := func(match []string) bool { n, _ := strconv.Atoi(match[1]); return n > 4*openEach }
		if len(counts) == 0 || slices.ContainsFunc(counts, tooMany) {
			t.Errorf("%s reads more rows than are open:\n%s", name, explained)
		}
	}
}

// BenchmarkHistory shows whether background queries slow down as settled
// payments pile up. With -v it logs their plans.
func BenchmarkHistory(b *testing.B) {
	for size := range strings.SplitSeq(*sizes, ",") {
		settled, err := strconv.Atoi(size)
		testkit.Must(b, err)
		b.Run(fmt.Sprint("settled=", settled), func(b *testing.B) {
			l, ctx := withHistory(b, settled), b.Context()
			for _, name := range slices.Sorted(maps.Keys(postgres.Statements)) {
				b.Logf("%s:\n%s", name, plan(b, l, name))
			}
			measure := func(name string, query func() (any, error)) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						_, err := query()
						testkit.Must(b, err)
					}
				})
			}
			measure("sweeper", func() (any, error) { return l.Store.Overdue(ctx, ledger.StaleRequests, 256) })
			measure("reconciler", func() (any, error) { return l.Store.Overdue(ctx, ledger.DeadWork, 256) })
			measure("reaper", func() (any, error) { return l.Store.Overdue(ctx, ledger.ExpiredHolds, 256) })
			measure("stats", func() (any, error) { return l.Store.Stats(ctx) })
			measure("sync", func() (any, error) { return l.Store.Sync(ctx, "one", 0) })
			// Last, since it leaves dead row versions. With no lease, the same work is due again at once.
			measure("claim", func() (any, error) { return l.Store.Claim(ctx, ledgertest.EveryLane(8, 0)) })
		})
	}
}
