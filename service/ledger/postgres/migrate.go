package postgres

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrUnfit marks a database that answers but must not be used, so that waiting is pointless.
var ErrUnfit = errors.New("this database cannot hold the ledger")

// Migrate brings the schema up to date. Concurrent calls take turns on a
// session lock, so url must name PostgreSQL itself and not a pooler.
func Migrate(ctx context.Context, url string) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	preferPrimary(&config.ConnConfig.Config)
	if err := checkMigratable(ctx, config.ConnConfig); err != nil {
		return err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	defer db.Close()
	files, _ := fs.Sub(migrations, "migrations") // the path is a valid constant
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	// Status creates the version table under the lock; Up would race to create it.
	if _, err = provider.Status(ctx); err == nil {
		err = migrateBetweenLocks(ctx, provider)
	}
	if err != nil {
		return fmt.Errorf("migrating the ledger: %w", err)
	}
	return nil
}

// migrateBetweenLocks tries for a minute. A migration soon gives up on a table
// that is locked, since payments would queue behind it.
func migrateBetweenLocks(ctx context.Context, provider *goose.Provider) error {
	const tries, pause = 30, 2 * time.Second
	for try := 1; ; try++ {
		_, err := provider.Up(ctx)
		if sqlState(err) != lockNotAvailable {
			return err
		} else if try == tries {
			return fmt.Errorf("%w; end the long transaction that holds the table, and run migrate again", err)
		}
		time.Sleep(pause)
	}
}

func checkMigratable(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("reaching the ledger: %w", err)
	}
	defer conn.Close(ctx)
	if pooled, err := leadsToPooler(ctx, conn); err != nil || pooled {
		return cmp.Or(err, errors.New("the database URL leads to a pooler such as PgBouncer; `migrate` must connect to PostgreSQL itself"))
	}
	_, err = schemaVersion(ctx, conn)
	return err
}

// latestVersion is the schema that this release needs: the number of its last migration.
var latestVersion = func() int {
	files, _ := migrations.ReadDir("migrations") // They are embedded, so this cannot fail.
	version, _ := goose.NumericComponent(files[len(files)-1].Name())
	return int(version)
}()

// lastShownVersion is the highest that versionSQL can tell from the schema's objects.
const lastShownVersion = 4

// versionSQL reads the version that goose has recorded, and the one that the
// schema's own objects show. Only a table of goose's in the ledger's schema counts.
const versionSQL = `
SELECT coalesce(max(version_id), 0), CASE
	WHEN to_regproc('ledger_lineage') IS NOT NULL THEN 4
	WHEN to_regproc('work_lane') IS NOT NULL THEN 3
	WHEN to_regtype('payment_change') IS NOT NULL THEN 2
	WHEN to_regproc('ledger_now') IS NOT NULL THEN 1 ELSE 0 END
FROM goose_db_version
WHERE to_regproc('ledger_now') IS NOT NULL OR to_regclass(quote_ident(current_schema) || '.goose_db_version') IS NOT NULL`

// schemaVersion refuses a schema in which another program records its migrations.
func schemaVersion(ctx context.Context, conn *pgx.Conn) (int, error) {
	var recorded, shown int
	switch err := conn.QueryRow(ctx, versionSQL, pgx.QueryExecModeExec).Scan(&recorded, &shown); {
	case sqlState(err) == undefinedTable:
		return 0, nil
	case err != nil:
		return 0, fmt.Errorf("reaching the ledger: %w", err)
	case recorded > shown && shown < lastShownVersion:
		return 0, fmt.Errorf("%w: its table goose_db_version lists another program's migrations; "+
			"give the ledger a database of its own, or a schema of its own with search_path in the URL", ErrUnfit)
	}
	return recorded, nil
}

// checkSchema takes a newer schema, so that a release can be rolled back, unless a migration has declared otherwise.
func checkSchema(ctx context.Context, conn *pgx.Conn) error {
	version, err := schemaVersion(ctx, conn)
	switch {
	case err != nil || version == latestVersion:
		return err
	case version < latestVersion:
		return fmt.Errorf("%w: its schema is at version %d and this release needs %d; run `safeledger migrate`", ErrUnfit, version, latestVersion)
	}
	var oldest int
	if err := conn.QueryRow(ctx, `SELECT oldest_compatible_schema()`, pgx.QueryExecModeExec).Scan(&oldest); err != nil {
		return fmt.Errorf("reaching the ledger: %w", err)
	}
	if oldest > latestVersion {
		return fmt.Errorf("%w: its schema is at version %d and allows no release from before version %d, and this one knows %d; run a newer safeledger",
			ErrUnfit, version, oldest, latestVersion)
	}
	return nil
}

// checkFit refuses a schema that this release cannot use, and for a serving
// store a server on which an answered payment could be lost.
func (s *Store) checkFit(ctx context.Context) error {
	if s.config.AnySchema {
		return nil
	}
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("reaching the ledger: %w", err)
	}
	defer conn.Release()
	if err := checkSchema(ctx, conn.Conn()); err != nil || !s.config.Serving {
		return err
	}
	var v sight
	if err := conn.SendBatch(ctx, &pgx.Batch{QueuedQueries: []*pgx.QueuedQuery{v.look()}}).Close(); err != nil {
		return fmt.Errorf("reaching the ledger: %w", err)
	}
	if err := v.unfit(); errors.Is(err, ErrUnfit) {
		return err
	}
	return nil
}
