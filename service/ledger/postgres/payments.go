package postgres

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

var intentArrays = paymentArrays(byIntent, func(i *ledger.Intent) *payment.Payment { return &i.Payment },
	arrayOf("quiet", "interval", func(i *ledger.Intent) time.Duration { return i.QuietAfter }),
	arrayOf("due", "interval", func(i *ledger.Intent) time.Duration { return i.DueAfter }))

var beginSQL = `
INSERT INTO payment (` + listFields("NAME", byIntent) + `, created_at, changed_at, decided_at, quiet_at, due_at)
SELECT ` + listFields("NAME", byIntent) + `, ledger_now(), ledger_now(), CASE WHEN state <> 'PENDING' THEN ledger_now() END,
	ledger_now() + quiet, CASE WHEN queue <> '' THEN ledger_now() + due END
FROM ` + intentArrays.table() + `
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
	return query(beginSQL, intentArrays.arguments(inputs(calls)), []any{&id}, func() { byID[id].err = nil })
}

// Load implements ledger.Store.
func (s *Store) Load(ctx context.Context, ref ledger.Ref) (payment.Payment, error) {
	return s.loads.do(ctx, ref)
}

func refSubject(ref *ledger.Ref) subject {
	if ref.Key == "" {
		return subject{scope: ref.Scope, key: ref.ID.String()}
	}
	return subject{scope: ref.Scope, key: ref.Key}
}

// The lock waits out a commit in flight. It is also a write to the row, so its
// own commit waits for the standby, but it leaves no dead row or index entry.
// Rows are locked in order of id, as a commit locks them. The scope is compared
// as an expression, so that the planner cannot choose the key's index for it.
var loadSQL = `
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
	note := func(m *marks) {
		for _, c := range calls {
			if c.err == nil {
				m.noteRead(mark{c.out.ID, c.out.Version}, c.out.ChangedAt)
			}
		}
	}
	return s.sendNoting(ctx, note, query(loadSQL, []any{
		column(calls, func(r *ledger.Ref) string { return r.Scope }),
		column(calls, func(r *ledger.Ref) string { return r.Key }),
		column(calls, func(r *ledger.Ref) [16]byte { return r.ID }),
	}, paymentTargets(&p, &callers), func() {
		for _, n := range callers {
			calls[n-1].out, calls[n-1].err = p, nil
		}
	}))
}
