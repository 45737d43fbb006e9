package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/payment"
)

// Search picks sales out of all history. An empty field picks all. Tombstones are no sales, and are left out.
type Search struct {
	Account, Scope, Currency string
	States                   []payment.State
	From, To                 time.Time // of creation; To is excluded
}

// These are the first column and the condition of the index payment_day.
const (
	utcDay  = `(created_at AT TIME ZONE 'UTC')::date`
	decided = `state NOT LIKE 'PENDING'`
)

// table is SQL for the payments that the search picks, as a table called p.
func (f Search) table() (string, pgx.NamedArgs) {
	args := pgx.NamedArgs{
		"account": f.Account, "scope": f.Scope, "currency": f.Currency, "from": f.From, "to": f.To,
		"states": mapSlice(f.States, func(s payment.State) string { return string(s) }),
	}
	where, days := `amount > 0`, ``
	and := func(given bool, to *string, condition string) {
		if given {
			*to += " AND " + condition
		}
	}
	and(f.Account != "", &where, `account = @account`)
	and(f.Scope != "", &where, `scope = @scope`)
	and(f.Currency != "", &where, `currency = @currency`)
	and(len(f.States) > 0, &where, `state = ANY (@states)`)
	and(!f.From.IsZero(), &where, `created_at >= @from`)
	and(!f.To.IsZero(), &where, `created_at < @to`)
	and(!f.From.IsZero(), &days, utcDay+` >= (@from::timestamptz AT TIME ZONE 'UTC')::date`)
	and(!f.To.IsZero(), &days, utcDay+` <= (@to::timestamptz AT TIME ZONE 'UTC')::date`)
	if f.Account != "" { // The index is probed once for each day, where a range would read every account's entries.
		days = ` AND ` + utcDay + ` = ANY (ARRAY(SELECT first + generate_series(0, last - first)
			FROM (SELECT min(` + utcDay + `), max(` + utcDay + `) FROM payment WHERE ` + decided + days + `) span(first, last)))`
	}
	return `(SELECT * FROM payment WHERE ` + where + ` AND ` + decided + days + `
		UNION ALL SELECT * FROM payment WHERE ` + where + ` AND queue = 'pending' AND state = 'PENDING') p`, args
}

// StateSum adds up the payments of one state and currency.
type StateSum struct {
	State    payment.State
	Currency string
	Count    int
	Amount   int64
}

// each shows visit up to limit of the payments, newest first. A nil limit is none.
func (f Search) each(limit *int, visit func(*payment.Payment)) *pgx.QueuedQuery {
	var p payment.Payment
	table, args := f.table()
	args["limit"] = limit
	return query(`SELECT `+paymentColumns+` FROM `+table+` ORDER BY created_at DESC, id DESC LIMIT @limit`, []any{args}, paymentTargets(&p), func() { visit(&p) })
}

// Search shows visit the newest payments that f picks, and adds all of them up.
func (s *Store) Search(ctx context.Context, f Search, limit int, visit func(*payment.Payment)) (sums []StateSum, err error) {
	table, args := f.table()
	err = s.read(ctx, f.each(&limit, visit), collect(&sums, `SELECT state, currency, count(*), sum(amount)::bigint FROM `+table+` GROUP BY state, currency`, args))
	return sums, err
}

// SearchAll shows visit every payment that f picks, newest first, or with a limit that many.
func (s *Store) SearchAll(ctx context.Context, f Search, limit *int, visit func(*payment.Payment)) error {
	return s.read(ctx, f.each(limit, visit))
}

// DaySum adds up one scope's sales of one day in one currency, as they stand today.
type DaySum struct {
	Day, Scope, Currency                         string
	Approved, Declined, Reversed                 int
	ApprovedAmount, ReversedAmount, UnpaidAmount int64
}

const (
	wasApproved = `reason = '' AND state <> 'PENDING'`
	wasReversed = wasApproved + ` AND state IN ('REVERSAL_PENDING', 'REVERSED')`
	notTaken    = `state IN ('HELD', 'CAPTURING', 'CAPTURE_FAILED', 'STANDIN_APPROVED', 'STANDIN_UNRECOVERED')`
)

// DaySums adds up the payments that f picks, by the days of a time zone.
func (s *Store) DaySums(ctx context.Context, f Search, zone string) (sums []DaySum, err error) {
	table, args := f.table()
	args["zone"] = zone
	count := func(which string) string { return `, count(*) FILTER (WHERE ` + which + `)` }
	sum := func(which string) string { return `, coalesce(sum(amount) FILTER (WHERE ` + which + `), 0)::bigint` }
	err = s.read(ctx, collect(&sums, `SELECT to_char(day::timestamp, 'YYYY-MM-DD'), scope, currency`+
		count(wasApproved)+count(`reason <> ''`)+count(wasReversed)+sum(wasApproved)+sum(wasReversed)+sum(notTaken)+`
		FROM `+table+`, LATERAL (SELECT (created_at AT TIME ZONE @zone)::date AS day) local GROUP BY day, scope, currency ORDER BY day, scope, currency`, args))
	return sums, err
}
