package live

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/scratchdb"
	"safeledger/service/ledger/postgres"
)

// The harness reads a ledger with the newest release's queries, and a previous release brings an older
// schema. So the harness's own sessions see the tables through views, in a schema of their own, which add
// the missing columns. The tables stay exactly as the binary under test made them.
const viewsSchema = "ledgerlab"

// laterColumns are the columns that the harness reads and the first release did not have, by table, each
// with the value that it has in an older row.
var laterColumns = map[string]map[string]string{
	"payment": {"was_captured": "false", "ended_hold_id": "''::text", "collection_asked": "false"},
	"outbox":  {"retry_at": "NULL::timestamptz", "attempts": "0", "last_error": "NULL::text"},
}

// openStore connects the harness to a ledger of this release or of any other.
func openStore(ctx context.Context, databaseURL string) (*postgres.Store, error) {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return nil, fmt.Errorf("reach PostgreSQL: %w", err)
	}
	defer conn.Close(context.WithoutCancel(ctx))
	var views []string
	for table, columns := range laterColumns {
		var present []string
		if err := conn.QueryRow(ctx, `SELECT array_agg(attname::text) FROM pg_attribute WHERE attrelid = $1::text::regclass`, table).Scan(&present); err != nil {
			return nil, fmt.Errorf("list the columns of %s: %w", table, err)
		}
		missing := maps.Clone(columns)
		for _, name := range present {
			delete(missing, name)
		}
		selected := []string{"*"}
		for name, value := range missing {
			selected = append(selected, value+" AS "+name)
		}
		if len(missing) > 0 {
			views = append(views, fmt.Sprintf("CREATE VIEW %s.%s AS SELECT %s FROM %[2]s", viewsSchema, table, strings.Join(selected, ", ")))
		}
	}
	if len(views) > 0 {
		var path string
		if err := conn.QueryRow(ctx, "SHOW search_path").Scan(&path); err != nil {
			return nil, err
		}
		if _, err := conn.Exec(ctx, "CREATE SCHEMA "+viewsSchema+"; "+strings.Join(views, "; ")); err != nil {
			return nil, fmt.Errorf("make views of an older ledger: %w", err)
		}
		if databaseURL, err = editURL(databaseURL, func(_ *url.URL, query url.Values) { query.Set("search_path", viewsSchema+", "+path) }); err != nil {
			return nil, err
		}
	}
	return postgres.Open(ctx, postgres.Config{URL: databaseURL, AnySchema: true})
}

// migrate brings the schema up to a binary's. The views go first, since they could stand in a migration's way.
func (l *ledgerDatabase) migrate(ctx context.Context, bin string) error {
	if err := scratchdb.Exec(ctx, l.harnessURL, "DROP SCHEMA IF EXISTS "+viewsSchema+" CASCADE"); err != nil {
		return err
	}
	_, err := Deployment{Bin: bin, DatabaseURL: l.harnessURL}.Run(ctx, "migrate")
	return err
}
