package exposure

import (
	"strconv"

	"safeledger/invariants/history"
	"safeledger/reports/page"
	"safeledger/service/money"
)

// sheet has a row for each stand-in and each sale that a limit declined.
func (r *Report) sheet() *page.Sheet {
	sheet := page.NewSheet("payment_id", "account", "currency", "amount", "minor_units", "decided_at", "outcome", "ended_at", "declined_by", "carried_in", "simulated", "shop")
	stamp := func(at history.Time) string { return r.Start.Add(at).UTC().Format("2006-01-02T15:04:05.000Z") }
	for _, b := range r.Books {
		for _, l := range b.lines {
			outcome, ended := l.status.String(), ""
			if l.Exposure == "" {
				outcome = "declined"
			} else if l.status != Unrecovered && l.status != Outstanding {
				ended = stamp(l.endedAt)
			}
			sheet.Row(l.ID, r.masks[l.Account], b.Currency, money.Decimal(l.Amount, b.Currency), strconv.FormatInt(l.Amount, 10), stamp(l.DecidedAt),
				outcome, ended, l.Limit, strconv.FormatBool(l.DecidedAt < r.Period.From), strconv.FormatBool(!r.Production()), l.Scope)
		}
	}
	return sheet
}
