package sim

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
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

func (p *Postgres) at(now func() time.Time) database { return bridge{p, now} }

// bridge is a Postgres as seen from inside a bubble.
type bridge struct {
	*Postgres
	now func() time.Time
}

// outside runs call with the database's clock at the present virtual moment.
// No context crosses over: one made in a bubble cannot be used outside it.
func outside[T any](b bridge, call func(context.Context, *postgres.Store) (T, error)) (answer T, err error) {
	now := b.now().UnixMicro()
	b.jobs <- func() {
		ctx := context.Background()
		if _, err = b.clock.Exec(ctx, `SELECT setval('virtual_clock', $1)`, now); err == nil {
			answer, err = call(ctx, b.store)
		}
	}
	<-b.done
	return answer, err
}

func (b bridge) do(call func(context.Context, *postgres.Store) error) error {
	_, err := outside(b, func(ctx context.Context, s *postgres.Store) (nothing, error) { return nothing{}, call(ctx, s) })
	return err
}

func (b bridge) Begin(_ context.Context, in ledger.Intent) error {
	return b.do(func(ctx context.Context, s *postgres.Store) error { return s.Begin(ctx, in) })
}

func (b bridge) Load(_ context.Context, ref ledger.Ref) (payment.Payment, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (payment.Payment, error) { return s.Load(ctx, ref) })
}

func (b bridge) Commit(_ context.Context, c payment.Change) error {
	return b.do(func(ctx context.Context, s *postgres.Store) error { return s.Commit(ctx, c) })
}

func (b bridge) CommitStandIn(_ context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (payment.Change, error) {
		return s.CommitStandIn(ctx, p, decide)
	})
}

func (b bridge) SaveReversal(_ context.Context, r payment.Reversal) (payment.Reversal, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (payment.Reversal, error) { return s.SaveReversal(ctx, r) })
}

func (b bridge) Reversal(_ context.Context, scope string, id uuid.UUID) (payment.Reversal, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (payment.Reversal, error) {
		return s.Reversal(ctx, scope, id)
	})
}

func (b bridge) Claim(_ context.Context, lease ledger.Lease) (iter.Seq[payment.Claim], error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (iter.Seq[payment.Claim], error) {
		return s.Claim(ctx, lease)
	})
}

func (b bridge) Overdue(_ context.Context, which ledger.Overdue, limit int) ([]payment.Payment, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) ([]payment.Payment, error) {
		return s.Overdue(ctx, which, limit)
	})
}

func (b bridge) Scope(_ context.Context, keyHash [32]byte) (string, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (string, error) { return s.Scope(ctx, keyHash) })
}

func (b bridge) Sync(_ context.Context, instance string, applied int64) (ledger.Routing, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (ledger.Routing, error) {
		return s.Sync(ctx, instance, applied)
	})
}

func (b bridge) Undelivered(_ context.Context, lease ledger.RelayLease) ([]ledger.Notice, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) ([]ledger.Notice, error) {
		return s.Undelivered(ctx, lease)
	})
}

func (b bridge) Relayed(_ context.Context, report ledger.RelayReport) error {
	return b.do(func(ctx context.Context, s *postgres.Store) error { return s.Relayed(ctx, report) })
}

func (b bridge) Prune(_ context.Context, keep time.Duration, limit int) (int, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (int, error) { return s.Prune(ctx, keep, limit) })
}

func (b bridge) Stats(context.Context) (ledger.Stats, error) {
	return outside(b, func(ctx context.Context, s *postgres.Store) (ledger.Stats, error) { return s.Stats(ctx) })
}

func (b bridge) CreateKey(_ context.Context, scope string, keyHash [32]byte) error {
	return b.do(func(ctx context.Context, s *postgres.Store) error { return s.CreateKey(ctx, scope, keyHash) })
}

func (b bridge) SetSwitches(_ context.Context, changes map[string]string, who, why string) error {
	return b.do(func(ctx context.Context, s *postgres.Store) error { return s.SetSwitches(ctx, changes, who, why) })
}

func (b bridge) Export(_ context.Context, r ledger.Range, v ledger.Visitor) error {
	return b.do(func(ctx context.Context, s *postgres.Store) error { return s.Export(ctx, r, v) })
}
