package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// An export reads whole tables, so it lifts what is pinned for the hot path.
const untuned = `SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '1min'; SET LOCAL lock_timeout = '2s';
	SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = on;
	SET LOCAL enable_hashjoin = on; SET LOCAL enable_mergejoin = on`

const inRange = ` ($1::timestamptz IS NULL OR p.created_at >= $1) AND ($2::timestamptz IS NULL OR p.created_at < $2)
	AND (NOT $3 OR p.mode = 'STAND_IN' OR p.missed_limit <> '') `

func rangeArguments(r ledger.Range) []any {
	return []any{zeronull.Timestamptz(r.From), zeronull.Timestamptz(r.To), r.StandInOnly}
}

const switchChangesSQL = `SELECT version, at, who, why, changed, switches FROM switch_change ORDER BY version`

func switchChangeTargets(c *ledger.SwitchChange) []any {
	return []any{&c.Version, &c.At, &c.Who, &c.Why, &c.Changed, &c.Switches}
}

// Export implements ledger.Admin.
func (s *Store) Export(ctx context.Context, r ledger.Range, v ledger.Visitor) error {
	var (
		p        payment.Payment
		event    ledger.Event
		reversal payment.Reversal
		closures int32
		counter  ledger.Exposure
		change   ledger.SwitchChange
	)
	args := rangeArguments(r)
	return s.read(ctx,
		query(`SELECT `+paymentColumns+` FROM payment p WHERE`+inRange+`ORDER BY id`, args,
			paymentTargets(&p), func() { v.Payment(&p) }),
		query(`SELECT `+eventColumns+` FROM outbox o LEFT JOIN payment p ON p.id = o.payment_id WHERE`+inRange+`ORDER BY payment_id, seq`, args,
			eventTargets(&event), func() { v.Event(event) }),
		query(`SELECT `+reversalColumns+`, coalesce(p.closures, 0) FROM reversal r LEFT JOIN payment p ON p.id = r.payment_id WHERE`+inRange+`ORDER BY r.id`, args,
			reversalTargets(&reversal, &closures), func() { v.Reversal(reversal, reversal.Completed(closures)) }),
		query(exposureSQL+` ORDER BY account, currency`, nil, exposureTargets(&counter), func() { v.Exposure(counter) }),
		query(switchChangesSQL, nil, switchChangeTargets(&change), func() { v.Switches(change) }),
	)
}
