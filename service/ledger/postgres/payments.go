package postgres

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

const paymentColumns = `p.id, p.scope, p.idem_key, p.account, p.amount, p.currency, p.version, p.state, p.mode, p.reason,
	p.missed_limit, p.wallet_id, p.credit_id, p.exposure, p.events, p.closures, p.absent, p.drifted, p.audits, p.queue,
	p.attempts, p.last_error, p.created_at, p.decided_at, p.changed_at, p.due_at, p.quiet_at, p.hold_expires_at, p.released_at`

// paymentTargets is where paymentColumns go, followed by more.
func paymentTargets(p *payment.Payment, more ...any) []any {
	type nullable = zeronull.Timestamptz
	return append([]any{
		(*[16]byte)(&p.ID), &p.Scope, &p.Key, &p.Account, &p.Amount, &p.Currency, &p.Version, (*string)(&p.State),
		(*string)(&p.Mode), (*string)(&p.Reason), (*string)(&p.Limit), &p.WalletID, &p.CreditID, (*string)(&p.Exposure),
		&p.Events, &p.Closures, &p.Absent, &p.Drifted, &p.Audits, (*string)(&p.Queue), &p.Attempts, &p.LastError,
		&p.CreatedAt, (*nullable)(&p.DecidedAt), &p.ChangedAt, (*nullable)(&p.DueAt), &p.QuietAt,
		(*nullable)(&p.HoldExpiresAt), (*nullable)(&p.ReleasedAt),
	}, more...)
}

const beginSQL = `
INSERT INTO payment (id, scope, idem_key, account, amount, currency, state, mode, reason, queue,
	created_at, changed_at, decided_at, quiet_at, due_at)
SELECT id, scope, idem_key, account, amount, currency, state, mode, reason, queue,
	ledger_now(), ledger_now(), CASE WHEN state <> 'PENDING' THEN ledger_now() END,
	ledger_now() + quiet, CASE WHEN queue <> '' THEN ledger_now() + due END
FROM unnest($1::payment_intent[])
ON CONFLICT (idem_key, scope) DO NOTHING
RETURNING id`

type intentCall = call[ledger.Intent, struct{}]

// beginStatement inserts calls, and leaves ErrGuardLost in those whose key is taken.
func beginStatement(calls []*intentCall) *pgx.QueuedQuery {
	// Every instance takes keys in one order, so shared statements cannot deadlock.
	slices.SortFunc(calls, func(a, b *intentCall) int {
		return cmp.Or(strings.Compare(a.in.Key, b.in.Key), strings.Compare(a.in.Scope, b.in.Scope))
	})
	presume(calls, ledger.ErrGuardLost)
	byID := make(map[[16]byte]*intentCall, len(calls))
	for _, c := range calls {
		byID[c.in.ID] = c
	}
	var id [16]byte
	return query(beginSQL, []any{column(calls, intentRow)}, []any{&id}, func() { byID[id].err = nil })
}

// intentRow is a payment_intent.
func intentRow(i *ledger.Intent) pgtype.CompositeFields {
	return pgtype.CompositeFields{
		[16]byte(i.ID), i.Scope, i.Key, i.Account, i.Amount, i.Currency,
		string(i.State), string(i.Mode), string(i.Reason), string(i.Queue), i.QuietAfter, i.DueAfter,
	}
}

// Load implements ledger.Store.
func (s *Store) Load(ctx context.Context, ref ledger.Ref) (payment.Payment, error) {
	return s.loads.do(ctx, ref)
}

// The lock waits out a commit in flight. It is also a write to the row, so its
// own commit waits for the standby, but it leaves no dead row or index entry.
// Rows are locked in order of id, as a commit locks them. The scope is compared
// as an expression, so that the planner cannot choose the key's index for it.
const loadSQL = `
WITH wanted AS MATERIALIZED (
	SELECT CASE WHEN r.idem_key = '' THEN r.id
		ELSE (SELECT id FROM payment WHERE idem_key = r.idem_key AND scope = r.scope) END AS id, r.scope, array_agg(n) AS callers
	FROM unnest($1::text[], $2::text[], $3::uuid[]) WITH ORDINALITY AS r(scope, idem_key, id, n)
	GROUP BY 1, 2 ORDER BY 1
)
SELECT ` + paymentColumns + `, w.callers
FROM wanted w, LATERAL (SELECT * FROM payment WHERE id = w.id AND scope || '' = w.scope FOR NO KEY UPDATE) p`

func (s *Store) loadAll(ctx context.Context, calls []*call[ledger.Ref, payment.Payment]) error {
	presume(calls, ledger.ErrNotFound)
	var p payment.Payment
	var callers []int64
	return s.send(ctx, query(loadSQL, []any{
		column(calls, func(r *ledger.Ref) string { return r.Scope }),
		column(calls, func(r *ledger.Ref) string { return r.Key }),
		column(calls, func(r *ledger.Ref) [16]byte { return r.ID }),
	}, paymentTargets(&p, &callers), func() {
		for _, n := range callers {
			calls[n-1].out, calls[n-1].err = p, nil
		}
	}))
}
