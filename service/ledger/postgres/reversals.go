package postgres

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

const reversalColumns = `r.id, r.scope, r.idem_key, r.target, r.payment_id, r.awaits`

func reversalTargets(r *payment.Reversal, more ...any) []any {
	return append([]any{(*[16]byte)(&r.ID), &r.Scope, &r.Key, &r.Target, (*zeronull.UUID)(&r.PaymentID), &r.Awaits}, more...)
}

// Of several calls for one key, one that brings an answer is written, and all
// get the row. A conflict always writes, so the row returned is durable.
const saveReversalsSQL = `
INSERT INTO reversal AS r (id, scope, idem_key, target, payment_id, awaits, created_at)
SELECT DISTINCT ON (idem_key, scope) id, scope, idem_key, target, payment_id, awaits, ledger_now()
FROM unnest($1::uuid[], $2::text[], $3::text[], $4::text[], $5::uuid[], $6::int[]) AS i(id, scope, idem_key, target, payment_id, awaits)
ORDER BY idem_key, scope, payment_id NULLS LAST
ON CONFLICT (idem_key, scope) DO UPDATE SET
	payment_id = CASE WHEN r.payment_id IS NULL AND r.target = excluded.target THEN excluded.payment_id ELSE r.payment_id END,
	awaits = CASE WHEN r.payment_id IS NULL AND r.target = excluded.target THEN excluded.awaits ELSE r.awaits END
RETURNING ` + reversalColumns

type reversalCall = call[payment.Reversal, payment.Reversal]

// reversalStatement saves calls, and leaves in each the row that holds its key.
func reversalStatement(calls []*reversalCall) *pgx.QueuedQuery {
	type reversal = payment.Reversal
	byKey := make(map[[2]string][]*reversalCall, len(calls))
	for _, c := range calls {
		key := [2]string{c.in.Scope, c.in.Key}
		byKey[key] = append(byKey[key], c)
	}
	var row reversal
	return query(saveReversalsSQL, []any{
		column(calls, func(r *reversal) [16]byte { return r.ID }),
		column(calls, func(r *reversal) string { return r.Scope }),
		column(calls, func(r *reversal) string { return r.Key }),
		column(calls, func(r *reversal) string { return r.Target }),
		column(calls, func(r *reversal) zeronull.UUID { return zeronull.UUID(r.PaymentID) }),
		column(calls, func(r *reversal) int32 { return r.Awaits }),
	}, reversalTargets(&row), func() {
		for _, c := range byKey[[2]string{row.Scope, row.Key}] {
			c.out = row
		}
	})
}

// Reversal implements ledger.Store.
func (s *Store) Reversal(ctx context.Context, scope string, id uuid.UUID) (payment.Reversal, error) {
	var r payment.Reversal
	err := s.send(ctx, query(`SELECT `+reversalColumns+` FROM reversal r WHERE id = $1`,
		[]any{[16]byte(id)}, reversalTargets(&r), once))
	if err == nil && (r.ID != id || r.Scope != scope) {
		return payment.Reversal{}, ledger.ErrNotFound
	}
	return r, err
}
