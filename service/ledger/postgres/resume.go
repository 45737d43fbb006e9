package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/payment"
)

// ToReview is the open work that an operator may have closed, and settled another way, in the
// time that the ledger has lost. That is DEAD work, a refund that the wallet has refused, and
// a refund or stand-in posting that has been open for long enough to have gone DEAD.
const ToReview Listing = `(queue = 'dead' OR queue = 'work' AND state IN ('REVERSAL_PENDING', 'STANDIN_APPROVED') AND (
	changed_at < (SELECT coalesce(max(since), ledger_now()) FROM fence) - interval '5 minutes'
	OR state = 'REVERSAL_PENDING' AND last_error IN ('ACCOUNT_BLOCKED', 'ACCOUNT_NOT_FOUND', 'CURRENCY_MISMATCH')))`

// heldUntil is when work that is held for review falls due. Only a redrive brings that forward.
var heldUntil = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// HeldForReview reports whether a payment's work is DEAD and will not be revived by itself.
func HeldForReview(p *payment.Payment) bool {
	return p.Queue == payment.QueueDead && p.DueAt.Equal(heldUntil)
}

// VersionLeap is how far a recovery raises a payment's version: past any from the lost time that a paused worker may still hold.
const VersionLeap = 100_000

// Any open payment may have had calls sent for it in the lost time. So it is armed
// until those have settled, and a hold counts as one whose capture was sent.
const rearmSQL = `
UPDATE payment SET version = version + $3,
	quiet_at = greatest(quiet_at, (SELECT since FROM fence) + $1::interval),
	state = CASE WHEN state = 'HELD' THEN 'CAPTURING' ELSE state END,
	queue = CASE WHEN ` + string(ToReview) + ` THEN 'dead' ELSE queue END,
	due_at = CASE WHEN ` + string(ToReview) + ` THEN $2 ELSE due_at END
WHERE ` + string(OpenWork)

// The lost time may have had stand-ins that the caps no longer count.
const standInOffSQL = `
INSERT INTO switch_change (version, at, who, why, changed, switches) OVERRIDING SYSTEM VALUE
SELECT version + 1, ledger_now(), $1, $2, 'standin.enabled=false', switches || '{"standin.enabled": false}'
FROM (SELECT * FROM switch_change ORDER BY version DESC LIMIT 1) latest WHERE (switches->>'standin.enabled')::boolean`

const liftSQL = `
UPDATE fence SET lineage = ledger_lineage(), place = ledger_place(), cause = NULL, since = NULL, intact_until = NULL,
	resumed_at = greatest(ledger_now(), resumed_at + interval '1 microsecond')`

// Resume lifts the fence, and reports whether there was one. quietAfter is how long
// after the fence went up a wallet call of the lost time may still take effect.
func (s *Store) Resume(ctx context.Context, quietAfter time.Duration, who, why string) (lifted bool, err error) {
	err = s.recovering(ctx, func(tx pgx.Tx, f Fence) error {
		if lifted = f.Fenced; !lifted {
			return nil
		}
		return sendOn(ctx, tx, statement(rearmSQL, quietAfter, heldUntil, VersionLeap), statement(standInOffSQL, who, why), statement(liftSQL),
			statement(recordAction+`'ledger'`, who, why, "resume"))
	})
	return lifted, err
}

// recovering runs one step of a recovery as a transaction of any length. No other
// step runs beside it, and no instance changes the fence meanwhile.
func (s *Store) recovering(ctx context.Context, step func(pgx.Tx, Fence) error) error {
	if _, err := s.Fence(ctx); err != nil {
		return err
	}
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, pinTransaction, true, milliseconds(longestLockWait)); err != nil {
			return err
		} else if _, err := tx.Exec(ctx, untuned); err != nil {
			return err
		}
		var row fenceRow
		if err := sendOn(ctx, tx, statement(`SELECT FROM fence FOR UPDATE`), statement(noticeSQL), row.read()); err != nil {
			return err
		}
		return step(tx, row.fence())
	})
	if sqlState(err) == lockNotAvailable {
		return errRecoveryLocked
	} else if err != nil {
		return withoutValues(err)
	}
	return nil
}

func sendOn(ctx context.Context, tx pgx.Tx, statements ...*pgx.QueuedQuery) error {
	return tx.SendBatch(ctx, &pgx.Batch{QueuedQueries: statements}).Close()
}
