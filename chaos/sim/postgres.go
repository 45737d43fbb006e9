package sim

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger/postgres"
)

// The production SQL reads the time through ledger_now(). Here that reads a sequence, which is set
// before each call and costs no transaction. The function is in PL/pgSQL, which keeps its plan. One in
// SQL that reads a sequence is not inlined, and would be planned again in every statement.
const virtualClock = `
CREATE SEQUENCE IF NOT EXISTS virtual_clock;
CREATE OR REPLACE FUNCTION ledger_now() RETURNS timestamptz LANGUAGE plpgsql STABLE
AS $$ BEGIN RETURN 'epoch'::timestamptz + pg_sequence_last_value('virtual_clock') * interval '1 microsecond'; END $$`

// ledgerTables selects the names of the tables that a run writes to.
const ledgerTables = `SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema AND tablename <> 'goose_db_version'`

// The simulator never crashes the real server, so nothing needs its write-ahead log. Sequences can do
// without the log from PostgreSQL 15 on.
const stopLogging = `DO $$ DECLARE name text; BEGIN
	FOR name IN ` + ledgerTables + ` LOOP EXECUTE 'ALTER TABLE ' || name || ' SET UNLOGGED'; END LOOP;
	IF current_setting('server_version_num')::integer >= 150000 THEN EXECUTE 'ALTER SEQUENCE virtual_clock SET UNLOGGED'; END IF;
END $$`

// TRUNCATE makes new files and has every statement planned again, so most runs start with DELETE. That
// leaves dead rows, which slow the later runs down until the next TRUNCATE.
const (
	truncateEvery = 20 // runs

	truncateLedger = `DO $$ BEGIN
	EXECUTE 'TRUNCATE ' || array_to_string(ARRAY(` + ledgerTables + `), ', ') || ' RESTART IDENTITY';
END $$`
	deleteLedger = `DO $$ DECLARE name text; BEGIN
	FOR name IN ` + ledgerTables + ` LOOP EXECUTE 'DELETE FROM ' || name; END LOOP;
	PERFORM setval(seqrelid, seqstart, false) FROM pg_sequence WHERE seqrelid::regclass::text NOT LIKE 'goose%';
END $$`
)

// closeTimeout is how long Close waits for a call. It outlasts the store's own limit on one.
const closeTimeout = 5 * time.Second

// Postgres lets a simulation run on the production SQL. Its calls are handed to
// a goroutine outside the bubble, and virtual time stands still meanwhile.
type Postgres struct {
	store *postgres.Store
	clock *pgx.Conn
	jobs  chan func() // A nil job ends the goroutine that does them.
	done  chan struct{}

	runs     int
	watchdog *watchdog // of the present run
}

// OpenPostgres migrates a scratch database and gives it a virtual clock. Each run empties it.
func OpenPostgres(ctx context.Context, url string) (p *Postgres, err error) {
	if err := postgres.Migrate(ctx, url); err != nil {
		return nil, err
	}
	p = &Postgres{jobs: make(chan func()), done: make(chan struct{})}
	if p.clock, err = pgx.Connect(ctx, url); err != nil {
		return nil, err
	}
	if _, err = p.clock.Exec(ctx, virtualClock+";"+stopLogging); err == nil {
		p.store, err = postgres.Open(ctx, postgres.Config{URL: url})
	}
	if err != nil {
		return nil, errors.Join(err, p.clock.Close(ctx))
	}
	go func() {
		for job := <-p.jobs; job != nil; job = <-p.jobs {
			job()
			p.done <- struct{}{}
		}
	}()
	return p, nil
}

// Close disconnects. It leaves the channel of jobs open, because a run that was abandoned may still
// send to it.
func (p *Postgres) Close() {
	select {
	case p.jobs <- nil:
	case <-time.After(closeTimeout): // A stuck call has the connections, and closing would wait for it.
		return
	}
	p.store.Close()
	_ = p.clock.Close(context.Background())
}

// reset empties the ledger for a new run.
func (p *Postgres) reset(ctx context.Context, dog *watchdog) error {
	sql := deleteLedger
	if p.runs%truncateEvery == 0 {
		sql = truncateLedger
	}
	p.runs++
	p.watchdog = dog
	_, err := p.clock.Exec(ctx, sql)
	return err
}

func (p *Postgres) setClock(ctx context.Context, moment time.Time) error {
	_, err := p.clock.Exec(ctx, `SELECT setval('virtual_clock', $1)`, moment.UnixMicro())
	return err
}

// withClock is the database as seen from inside a bubble. Each call runs outside it, with the database's clock at the present virtual moment.
func (p *Postgres) withClock(now func() time.Time) database {
	dog := p.watchdog
	return database{store: p.store, runOutside: func(call func()) (err error) {
		moment := now()
		p.jobs <- func() {
			if err = p.setClock(context.Background(), moment); err == nil {
				call()
			}
		}
		<-p.done
		// A run on a slow server spends its time waiting here, and must not look stuck for that.
		dog.noteProgress()
		return err
	}}
}
