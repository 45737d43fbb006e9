// Package ledgertest gives a test a migrated ledger on real PostgreSQL, a hold
// on its clock, and payments in every state.
package ledgertest

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/postgres"
)

// Ledger is one scratch database. Its methods end the test on any error.
type Ledger struct {
	URL   string
	Store *postgres.Store
	SQL   *pgxpool.Pool // beside the store, for looking and meddling

	t        testing.TB
	ownClock bool
}

// New migrates an empty database.
func New(t testing.TB) *Ledger {
	t.Helper()
	return At(t, testkit.Database(t))
}

// At migrates the scratch database at url.
func At(t testing.TB, url string) *Ledger {
	t.Helper()
	l := &Ledger{URL: url, t: t}
	testkit.Must(t, postgres.Migrate(t.Context(), url))
	var err error
	l.SQL, err = pgxpool.New(t.Context(), url)
	testkit.Must(t, err)
	t.Cleanup(l.SQL.Close)
	l.Store = l.Open(postgres.Config{})
	return l
}

// Open is a further store, as another instance would have.
func (l *Ledger) Open(config postgres.Config) *postgres.Store {
	l.t.Helper()
	if config.URL == "" {
		config.URL = l.URL
	}
	store, err := postgres.Open(l.t.Context(), config)
	testkit.Must(l.t, err)
	l.t.Cleanup(store.Close)
	return store
}

// Exec runs SQL.
func (l *Ledger) Exec(sql string, args ...any) {
	l.t.Helper()
	_, err := l.SQL.Exec(context.Background(), sql, args...)
	testkit.Must(l.t, err)
}

// Int is the one number that a query gives.
func (l *Ledger) Int(sql string, args ...any) (n int64) {
	l.t.Helper()
	testkit.Must(l.t, l.SQL.QueryRow(context.Background(), sql, args...).Scan(&n))
	return n
}

// Text is the one text that a query gives.
func (l *Ledger) Text(sql string, args ...any) (text string) {
	l.t.Helper()
	testkit.Must(l.t, l.SQL.QueryRow(context.Background(), sql, args...).Scan(&text))
	return text
}

// Advance steps the ledger's clock, which alone judges settle windows, leases
// and staleness. So a test keeps their real lengths, and waits for none.
func (l *Ledger) Advance(by time.Duration) {
	l.t.Helper()
	l.takeClock()
	l.Exec(`UPDATE test_clock SET shift = shift + $1::bigint * interval '1 microsecond'`, by.Microseconds())
}

// Freeze stops the ledger's clock at a moment.
func (l *Ledger) Freeze(at time.Time) {
	l.t.Helper()
	l.takeClock()
	l.Exec(`UPDATE test_clock SET frozen = $1, shift = '0'`, at)
}

func (l *Ledger) takeClock() {
	if !l.ownClock {
		l.ownClock = true
		l.Exec(`CREATE TABLE test_clock AS SELECT NULL::timestamptz AS frozen, interval '0' AS shift;
			CREATE OR REPLACE FUNCTION ledger_now() RETURNS timestamptz LANGUAGE sql STABLE
			AS 'SELECT coalesce(frozen, statement_timestamp()) + shift FROM test_clock'`)
	}
}
