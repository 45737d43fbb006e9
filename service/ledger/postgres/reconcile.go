package postgres

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"safeledger/service/payment"
)

// Stretch picks payments whose id is above After and at most Through: those that
// may have moved money between From and To, and those that are Named.
type Stretch struct {
	After, Through uuid.UUID
	From, To       time.Time
	Named          [][16]byte
	Limit          int
}

// Booked is the fields of a payment that say what it has moved, and when.
type Booked struct {
	payment.Payment
	// RefundAskedAt is when it first became REVERSAL_PENDING. It is zero once that event has been pruned.
	RefundAskedAt time.Time
}

// No index knows when a payment last changed, so this walks the primary key.
const stretchSQL = `
SELECT id, scope, account, amount, currency, state, mode, reason, queue, exposure, wallet_id, credit_id, ended_hold_id,
	drifted, was_captured, created_at, decided_at, changed_at, quiet_at, hold_expires_at, released_at,
	CASE WHEN state = 'REVERSED' THEN (SELECT min(at) FROM outbox WHERE payment_id = p.id AND to_state = 'REVERSAL_PENDING') END
FROM payment p WHERE id > $1 AND id <= $2 AND (
	created_at < $4 AND (greatest(changed_at, quiet_at) >= $3 OR queue <> '') OR id IN (SELECT unnest($5::uuid[])))
ORDER BY id LIMIT $6`

// ReadStretch shows visit up to Limit payments, in the order of their ids. It takes no lock that a payment needs.
func (s *Store) ReadStretch(ctx context.Context, in Stretch, visit func(*Booked)) error {
	type nullable = zeronull.Timestamptz
	var b Booked
	return s.read(ctx, statement(`SELECT set_config(name, 'off', true) FROM unnest('{enable_seqscan,enable_bitmapscan,enable_sort,jit}'::text[]) name`),
		query(stretchSQL, []any{[16]byte(in.After), [16]byte(in.Through), in.From, in.To, in.Named, in.Limit}, []any{
			(*[16]byte)(&b.ID), &b.Scope, &b.Account, &b.Amount, &b.Currency, (*string)(&b.State), (*string)(&b.Mode), (*string)(&b.Reason),
			(*string)(&b.Queue), (*string)(&b.Exposure), &b.WalletID, &b.CreditID, &b.EndedHoldID, &b.Drifted, &b.WasCaptured,
			(*nullable)(&b.CreatedAt), (*nullable)(&b.DecidedAt), (*nullable)(&b.ChangedAt), (*nullable)(&b.QuietAt),
			(*nullable)(&b.HoldExpiresAt), (*nullable)(&b.ReleasedAt), (*nullable)(&b.RefundAskedAt),
		}, func() { visit(&b) }))
}

const adoptSQL = `
WITH made AS (
	INSERT INTO payment (id, scope, idem_key, account, amount, currency, mode, state, reason, queue, wallet_id, was_captured, events,
		created_at, decided_at, changed_at, quiet_at, due_at)
	VALUES ($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,
		least($17, ledger_now()), ledger_now(), ledger_now(), ledger_now(), ledger_now())
	ON CONFLICT DO NOTHING RETURNING id, events, state
), published AS (
	INSERT INTO outbox (payment_id, seq, at, type, from_state, to_state) SELECT id, events, ledger_now(), $18, $19, state FROM made
)
` + recordAction + `id::text FROM made RETURNING id`

// Adopt stores a payment that the ledger lacks as it is after its first change, with its event and its line in the audit
// trail. It does nothing if the id is taken. It works while the ledger is fenced, since no worker runs until that ends.
func (s *Store) Adopt(ctx context.Context, c payment.Change, who, why, action string) (adopted bool, err error) {
	if err := c.Check(); err != nil {
		return false, err
	}
	err = s.send(ctx, query(adoptSQL, []any{
		who, why, action, [16]byte(c.ID), c.Scope, c.Key, c.Account, c.Amount, c.Currency, string(c.Mode), string(c.State), string(c.Reason),
		string(c.Queue), c.WalletID, c.WasCaptured, c.Events, c.CreatedAt, string(c.Event), string(c.From),
	}, []any{nil}, func() { adopted = true }))
	return adopted && err == nil, err
}

// ImportedSince reports whether an operator has imported events since a moment.
func (s *Store) ImportedSince(ctx context.Context, since time.Time) (imported bool, err error) {
	err = s.read(ctx, query(`SELECT EXISTS (SELECT FROM operator_action WHERE action = 'import' AND at >= $1)`, []any{since}, []any{&imported}, once))
	return imported, err
}
