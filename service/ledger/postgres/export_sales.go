package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

const salesSQL = `SELECT account, amount, currency, state, mode, reason, missed_limit, exposure, created_at, decided_at, changed_at, released_at
	FROM payment p WHERE` + inRange + `ORDER BY id`

// ExportSales is the part of Export that describes the traffic: all switch changes, and the range's
// payments with only their sale, outcome and times. It is for ranges too long to export whole.
func (s *Store) ExportSales(ctx context.Context, r ledger.Range, sale func(*payment.Payment), switches func(ledger.SwitchChange)) error {
	var (
		p      payment.Payment
		change ledger.SwitchChange
	)
	return s.read(ctx,
		query(switchChangesSQL, nil, switchChangeTargets(&change), func() { switches(change) }),
		query(salesSQL, rangeArguments(r), []any{
			&p.Account, &p.Amount, &p.Currency, (*string)(&p.State), (*string)(&p.Mode), (*string)(&p.Reason), (*string)(&p.Limit), (*string)(&p.Exposure),
			&p.CreatedAt, (*zeronull.Timestamptz)(&p.DecidedAt), &p.ChangedAt, (*zeronull.Timestamptz)(&p.ReleasedAt),
		}, func() { sale(&p) }),
	)
}
