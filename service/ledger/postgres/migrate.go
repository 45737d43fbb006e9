package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrUnfit marks a database that answers but must not be used, so that waiting is pointless.
var ErrUnfit = errors.New("this database cannot hold the ledger")

// Migrate brings the schema up to date. Concurrent calls take turns on a
// session lock, so url must name PostgreSQL itself and not a transaction pooler.
func Migrate(ctx context.Context, url string) error {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return errBadURL
	}
	db := stdlib.OpenDB(*config)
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

const lockNotAvailable = "55P03"

// sqlState is the code of an error from the server, and empty for any other.
func sqlState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// checkFit refuses a schema that this release does not know, and server
// settings under which the money rules would not hold.
func (s *Store) checkFit(ctx context.Context) error {
	files, _ := migrations.ReadDir("migrations") // embedded, so it cannot fail
	var version int
	var synchronous, isolation string
	err := s.pool.QueryRow(ctx, `SELECT coalesce(max(version_id), 0), current_setting('synchronous_commit'),
		current_setting('default_transaction_isolation') FROM goose_db_version`).Scan(&version, &synchronous, &isolation)
	const undefinedTable = "42P01"
	pgErr, _ := errors.AsType[*pgconn.PgError](err)
	switch {
	case err != nil && (pgErr == nil || pgErr.Code != undefinedTable):
		return fmt.Errorf("reaching the ledger: %w", err)
	case version < len(files):
		return fmt.Errorf("%w: its schema is at version %d and this release needs %d; run `safeledger migrate`", ErrUnfit, version, len(files))
	case version > len(files):
		return fmt.Errorf("%w: its schema is at version %d and this release knows %d; run a newer safeledger", ErrUnfit, version, len(files))
	case synchronous == "off" || synchronous == "local":
		return fmt.Errorf("%w: synchronous_commit is %s, so an answered payment could be lost; set it to on", ErrUnfit, synchronous)
	case isolation != "read committed": // a statement that follows a lock must see what its last holder wrote
		return fmt.Errorf("%w: default_transaction_isolation is %s; set it to read committed", ErrUnfit, isolation)
	}
	return nil
}
