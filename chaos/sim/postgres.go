package sim

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger/postgres"
)

// The production SQL reads the time through ledger_now(). Here that reads a
// sequence, which is set before each call and costs no transaction.
const virtualClock = `
CREATE SEQUENCE virtual_clock;
CREATE OR REPLACE FUNCTION ledger_now() RETURNS timestamptz LANGUAGE sql STABLE
AS $$ SELECT 'epoch'::timestamptz + pg_sequence_last_value('virtual_clock') * interval '1 microsecond' $$`

const emptyLedger = `DO $$ BEGIN EXECUTE (
	SELECT 'TRUNCATE ' || string_agg(quote_ident(tablename), ', ') || ' RESTART IDENTITY'
	FROM pg_tables WHERE schemaname = current_schema AND tablename <> 'goose_db_version'); END $$`

// Postgres lets a simulation run on the production SQL. Its calls are handed to
// a goroutine outside the bubble, and virtual time stands still meanwhile.
type Postgres struct {
	store *postgres.Store
	clock *pgx.Conn
	jobs  chan func()
	done  chan struct{}
}

// OpenPostgres migrates an empty scratch database and gives it a virtual clock. Each run empties it.
func OpenPostgres(ctx context.Context, url string) (p *Postgres, err error) {
	if err := postgres.Migrate(ctx, url); err != nil {
		return nil, err
	}
	p = &Postgres{jobs: make(chan func()), done: make(chan struct{})}
	if p.clock, err = pgx.Connect(ctx, url); err != nil {
		return nil, err
	}
	if _, err = p.clock.Exec(ctx, virtualClock); err == nil {
		p.store, err = postgres.Open(ctx, postgres.Config{URL: url})
	}
	if err != nil {
		return nil, errors.Join(err, p.clock.Close(ctx))
	}
	go func() {
		for job := range p.jobs {
			job()
			p.done <- struct{}{}
		}
	}()
	return p, nil
}

// Close disconnects.
func (p *Postgres) Close() {
	close(p.jobs)
	p.store.Close()
	_ = p.clock.Close(context.Background())
}

func (p *Postgres) reset(ctx context.Context) error {
	_, err := p.clock.Exec(ctx, emptyLedger)
	return err
}

// withClock is the database as seen from inside a bubble. Each call runs outside it, with the database's clock at the present virtual moment.
func (p *Postgres) withClock(now func() time.Time) database {
	return database{p.store, func(call func()) (err error) {
		moment := now().UnixMicro()
		p.jobs <- func() {
			if _, err = p.clock.Exec(context.Background(), `SELECT setval('virtual_clock', $1)`, moment); err == nil {
				call()
			}
		}
		<-p.done
		return err
	}}
}
