package postgres_test

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
)

func TestASearchReadsItsOwnPaymentsAndNotHistory(t *testing.T) {
	t.Parallel()
	l := ledgertest.New(t)
	l.Exec(`INSERT INTO payment (id, amount, created_at, changed_at, quiet_at, idem_key, scope, account, currency, mode, state, queue)
		SELECT lpad(to_hex(n), 32, '0')::uuid, 1, now() - (20000 - n) * interval '10 min', now(), now(), n, 'shop', n % 1000, 'EUR', 'DIRECT_DEBIT', 'DEBITED', ''
		FROM generate_series(1, 20000) n; ANALYZE`)
	rowCounts := regexp.MustCompile(`(?:rows=|Removed by Filter: )(\d+)`)
	for name, search := range map[string]postgres.Search{
		"an account":         {Account: "7"},
		"an account's month": {Account: "7", From: time.Now().AddDate(0, 0, -30)},
		"a scope's day":      {Scope: "shop", From: time.Now().AddDate(0, 0, -9), To: time.Now().AddDate(0, 0, -8)},
	} {
		tx, err := l.SQL.Begin(t.Context())
		testkit.Must(t, err)
		_, err = tx.Exec(t.Context(), postgres.Tuning, true, "500")
		testkit.Must(t, err)
		_, err = tx.Exec(t.Context(), postgres.Untuned)
		testkit.Must(t, err)
		table, args := search.Table()
		rows, _ := tx.Query(t.Context(), `EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) SELECT * FROM `+table, args) // CollectRows returns its error.
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		testkit.Must(t, err)
		testkit.Must(t, tx.Rollback(context.Background()))
		explained := strings.Join(lines, "\n")
		usesIndex := strings.Contains(explained, "payment_day")
		for _, match := range rowCounts.FindAllStringSubmatch(explained, -1) {
			if n, _ := strconv.Atoi(match[1]); n > 300 || !usesIndex {
				t.Fatalf("%s reads too much:\n%s", name, explained)
			}
		}
	}
}
