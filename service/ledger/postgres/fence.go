package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

var (
	// ErrFenced means that the ledger may have gone back in time, and serves nobody until an operator resumes it.
	ErrFenced = errors.New("the ledger is fenced")

	errHalfRestored   = errors.New("the ledger's tables lack their keys, as they do in the middle of a restore; let it finish")
	errRecoveryLocked = errors.New("nothing was done, since another session holds a lock; wait for any other `safeledger recover` to end, and try again")
)

// Fence says whether the ledger is fenced.
type Fence struct {
	Fenced bool      `json:"fenced"`
	Cause  string    `json:"cause,omitzero"`
	Since  time.Time `json:"since,omitzero"`
	// IntactUntil is the last sign of life that the ledger showed when it was fenced. What happened later may be lost.
	IntactUntil   time.Time `json:"intactUntil,omitzero"`
	LastResumedAt time.Time `json:"lastResumedAt,omitzero"`
}

// Err is nil unless the ledger is fenced.
func (f Fence) Err() error {
	if !f.Fenced {
		return nil
	}
	return fmt.Errorf("%w: %s; `safeledger recover status` says what to do", ErrFenced, f.Cause)
}

// fenceRow is the fence table's row, beside what the server is now.
type fenceRow struct {
	whole                    bool // No restore is half done.
	recordedLineage, lineage string
	recordedPlace, place     string
	cause, ticket            string
	since, intactUntil       time.Time
	resumedAt                time.Time
}

// ticketSQL changes with the server's place, and with every change of the fence's row.
const ticketSQL = `f.xmin::text || ' ' || ledger_place()`

// A dump makes the keys after it has loaded the rows. A standby is taken to have the recorded lineage.
const fenceSQL = `
SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = 'payment'::regclass AND contype = 'u'),
	coalesce(f.lineage, ''), coalesce(ledger_lineage(), f.lineage, ''), coalesce(f.place, ''), ledger_place(),
	coalesce(f.cause, ''), coalesce(` + ticketSQL + `, ''), f.since, f.intact_until, nullif(f.resumed_at, 'epoch')
FROM (SELECT) one LEFT JOIN fence f ON f.only_row`

func (r *fenceRow) read() *pgx.QueuedQuery {
	return query(fenceSQL, nil, []any{
		&r.whole, &r.recordedLineage, &r.lineage, &r.recordedPlace, &r.place, &r.cause, &r.ticket,
		(*zeronull.Timestamptz)(&r.since), (*zeronull.Timestamptz)(&r.intactUntil), (*zeronull.Timestamptz)(&r.resumedAt),
	}, once)
}

func (r *fenceRow) fence() Fence {
	cause := r.cause
	if cause == "" && r.lineage != r.recordedLineage {
		cause = describeChange(strings.Fields(r.recordedLineage), strings.Fields(r.lineage)) + ", and the instances that served it have not all found their last writes in it"
	}
	if cause == "" {
		return Fence{LastResumedAt: r.resumedAt}
	}
	return Fence{Fenced: true, Cause: cause, Since: r.since, IntactUntil: r.intactUntil, LastResumedAt: r.resumedAt}
}

// describeChange compares the words of two values of ledger_lineage().
func describeChange(was, now []string) string {
	const cluster, timeline = 0, 1
	switch {
	case len(was) != len(now):
		return "it has lost the record of its lineage"
	case was[cluster] != now[cluster]:
		return "it is in another PostgreSQL cluster than before, as after restoring a dump"
	case was[timeline] != now[timeline]:
		return fmt.Sprintf("its timeline has changed from %s to %s, as after point-in-time recovery or the promotion of a standby", was[timeline], now[timeline])
	}
	return "its tables have been made or filled anew, as by restoring a dump"
}

const lastSignOfLife = `greatest((SELECT max(seen_at) FROM instance), (SELECT created_at FROM payment ORDER BY id DESC LIMIT 1))`

// noticeSQL records when a changed lineage was first seen. That is not final: running instances may still vouch for it.
const noticeSQL = `
INSERT INTO fence AS f (lineage, place, since, intact_until)
SELECT '', '', ledger_now(), ` + lastSignOfLife + `
WHERE NOT EXISTS (SELECT FROM fence WHERE since IS NOT NULL OR lineage = ledger_lineage())
ON CONFLICT (only_row) DO UPDATE SET since = excluded.since, intact_until = excluded.intact_until
WHERE f.since IS NULL AND f.lineage <> ledger_lineage()`

// raiseFence fences the ledger until an operator resumes it, and records who did. A fence that is final already stays as it is.
func raiseFence(who, cause string) *pgx.QueuedQuery {
	return statement(`
		WITH raised AS (
			UPDATE fence SET cause = $2, since = coalesce(since, ledger_now()), intact_until = coalesce(intact_until, `+lastSignOfLife+`)
			WHERE cause IS NULL RETURNING 1
		)
		`+recordAction+`'ledger' FROM raised`, who, cause, "fence")
}

// unlessFenced fails an operator's transaction while the ledger is fenced.
func unlessFenced() *pgx.QueuedQuery {
	return statement(`SELECT refuse_transaction() WHERE EXISTS (SELECT FROM fence WHERE cause IS NOT NULL OR lineage <> ledger_lineage())`)
}

func (s *Store) readFence(ctx context.Context) (Fence, error) {
	var row fenceRow
	if err := s.sendUnguarded(ctx, row.read()); err != nil {
		return Fence{}, fmt.Errorf("reading the fence: %w", err)
	} else if !row.whole {
		return Fence{}, errHalfRestored
	}
	return row.fence(), nil
}

// Fence reads the fence. If nobody has seen it before, it records the time.
func (s *Store) Fence(ctx context.Context) (Fence, error) {
	f, err := s.readFence(ctx)
	if err != nil || !f.Fenced || !f.Since.IsZero() {
		return f, err
	}
	if err := s.sendUnguarded(ctx, statement(noticeSQL)); err != nil && !hasState(err, readOnlyTransaction, insufficientPrivilege, lockNotAvailable) {
		return f, fmt.Errorf("recording the fence: %w", err)
	}
	return s.readFence(ctx)
}

// RaiseFence fences the ledger on an operator's word.
func (s *Store) RaiseFence(ctx context.Context, who, why string) error {
	if _, err := s.Fence(ctx); err != nil {
		return err
	}
	return s.sendUnguarded(ctx, raiseFence(who, "an operator has fenced it: "+why))
}
