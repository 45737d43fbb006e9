package live

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/chaos"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger/postgres"
)

// ledgerDatabase is the database, and the faults that strike it rather than a link.
type ledgerDatabase struct {
	Database
	harnessURL string
	store      *postgres.Store
	faults     atomic.Int32 // how many are in force

	mu                sync.Mutex
	crashes, readOnly int  // how many faults of each kind are in force
	refusesWrites     bool // the setting that was last applied to the database
	everReadOnly      bool // whether that setting has ever been changed
}

// supports returns an error if this database cannot undergo the kind of fault.
func (l *ledgerDatabase) supports(kind fault.Kind) error {
	switch {
	case (kind == fault.LedgerRestart || kind == fault.LedgerRestore) && l.Crash == nil:
		return fmt.Errorf("%s: %w", kind, scratchdb.ErrNotOurs)
	case (kind == fault.LedgerFailover || kind == fault.LedgerLossyFailover) && l.Failover == nil:
		return fmt.Errorf("%s needs a standby; run it with --world docker", kind)
	}
	return nil
}

func (l *ledgerDatabase) faulty() bool { return l.faults.Load() > 0 }

// open migrates the database, sets its clock, and connects the harness to it.
func (l *ledgerDatabase) open(ctx context.Context, setup chaos.Setup, site *Site) (err error) {
	l.harnessURL, err = editURL(l.URL, func(_ *url.URL, query url.Values) {
		query.Set("application_name", "ledgerlab")
		query.Set("default_transaction_read_only", "off")
		query.Set("target_session_attrs", "primary")
	})
	if err != nil {
		return err
	}
	// The binary under test brings its own schema.
	if setup.Scenario.Upgrades() {
		if err := l.migrate(ctx, site.previousBin()); err != nil {
			return fmt.Errorf("%w: %w", ErrPrevious, err)
		}
	} else if err := l.migrate(ctx, site.Binaries[Service]); err != nil {
		return err
	}
	if offset := setup.Scenario.ClockOffset(); offset != 0 {
		err := scratchdb.Exec(ctx, l.harnessURL, fmt.Sprintf(`CREATE OR REPLACE FUNCTION ledger_now() RETURNS timestamptz
			LANGUAGE sql STABLE AS $$ SELECT statement_timestamp() + interval '%d microseconds' $$`, offset.Microseconds()))
		if err != nil {
			return err
		}
	}
	if l.store, err = openStore(ctx, l.harnessURL); err != nil {
		return err
	}
	site.Cleanup.Add(func() error { l.store.Close(); return nil })
	return setup.Prepare(ctx, l.store)
}

// addFault adds one to count, which is crashes or readOnly, and brings the database into the state
// that the counts call for. The function that it returns subtracts the one again.
func (l *ledgerDatabase) addFault(ctx context.Context, count *int) (heal, error) {
	change := func(ctx context.Context, by int) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		wasUp := l.crashes == 0
		*count += by
		switch {
		case l.crashes > 0 && wasUp:
			return l.Crash(ctx)
		case l.crashes > 0:
			return nil // The database is down. The read-only setting is applied when the last crash heals.
		case !wasUp:
			if err := l.Recover(ctx); err != nil {
				return err
			}
		}
		if l.refusesWrites == (l.readOnly > 0) {
			return nil
		}
		return l.applyReadOnly(ctx)
	}
	l.faults.Add(1)
	return func(ctx context.Context) error {
		defer l.faults.Add(-1)
		return change(ctx, -1)
	}, change(ctx, 1)
}

// A database's default reaches only new sessions, so the service's are ended when
// the fault begins, as they would be by a switch to a replica. Nobody ends them when
// it is over. The commit is local because the standby may be stalled.
const (
	setReadOnly = `SET synchronous_commit = local;
DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET default_transaction_read_only = %t', current_database()); END $$`
	endSessions = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND application_name <> 'ledgerlab'`
)

func (l *ledgerDatabase) applyReadOnly(ctx context.Context) error {
	l.refusesWrites, l.everReadOnly = l.readOnly > 0, true
	// The statements are retried, because a failover may be under way.
	return process.Await(ctx, nil, func(ctx context.Context) error {
		if err := scratchdb.Exec(ctx, l.harnessURL, fmt.Sprintf(setReadOnly, l.refusesWrites)); err != nil || !l.refusesWrites {
			return err
		}
		return scratchdb.Exec(ctx, l.harnessURL, endSessions)
	})
}

// failover returns once the stall has begun. The stall and the promotion go on in the background, and
// the heal waits for them.
func (l *ledgerDatabase) failover(ctx context.Context, stall time.Duration, cleanup *process.Cleanup) heal {
	interrupted := ctx.Done()
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var err error
	begun, promoted := make(chan struct{}), make(chan struct{})
	l.faults.Add(1)
	go func() {
		defer close(promoted)
		if err = l.Failover(ctx, stall, func() { close(begun) }); err != nil {
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		// A stalled standby may have missed a change of this setting.
		if l.crashes == 0 && stall > 0 && l.everReadOnly {
			err = l.applyReadOnly(ctx)
		}
	}()
	cleanup.Add(func() error { cancel(); <-promoted; return nil })
	select {
	case <-begun:
	case <-promoted:
	case <-interrupted:
	}
	return func(ctx context.Context) error {
		defer l.faults.Add(-1)
		select {
		case <-promoted:
			return errors.Join(err, l.Rejoin(ctx))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
