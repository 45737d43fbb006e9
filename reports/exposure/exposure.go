// Package exposure is the risk owner's report: what was approved without the
// wallet, what became of it, and what the limits turned away.
package exposure

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// Sum is the count and the total amount of some payments in one currency.
type Sum struct {
	Count  int
	Amount int64
}

func (s *Sum) add(p *history.Payment) {
	s.Count++
	s.Amount += p.Amount
}

// Book is one currency's figures over a period:
// CarriedIn + Approved is the sum of ByStatus.
type Book struct {
	Currency  string
	CarriedIn Sum // approved earlier, and still counting toward the caps at the start
	Approved  Sum
	ByStatus  [Outstanding + 1]Sum // as they stood at the end
	Declined  map[string]Sum       // by the limit that declined them
	Peak      Level
	Recovery  page.Spread   // from approval to the wallet's debit
	Oldest    time.Duration // the age at the end of the oldest outstanding approval
	Accounts  []Account     // most at risk first
	Levels    []Level       // exposure after each change
	lines     []line
}

// Level is the exposure from a moment on.
type Level struct {
	At     history.Time
	Amount int64
}

// Account is one account's stand-ins.
type Account struct {
	No       string
	Approved Sum
	Unpaid   int64 // unrecovered, written off or outstanding
}

// line is one payment of the CSV: a stand-in with its status, or a declined sale.
type line struct {
	*history.Payment
	status  Status
	endedAt history.Time // when it was recovered, reversed or written off
}

// Lost is what the wallet refused to pay.
func (b *Book) Lost() int64 { return b.ByStatus[Unrecovered].Amount + b.ByStatus[WrittenOff].Amount }

// Closing is what still counts toward the caps at the end.
func (b *Book) Closing() int64 {
	return b.ByStatus[Unrecovered].Amount + b.ByStatus[Outstanding].Amount
}

// AllDeclined is the sales that any limit turned away.
func (b *Book) AllDeclined() (all Sum) {
	for _, sum := range b.Declined {
		all.Count += sum.Count
		all.Amount += sum.Amount
	}
	return all
}

// Whole is the period that covers everything in a run.
func Whole(h *history.History) history.Window {
	period := history.Window{To: h.EndedAt}
	for i := range h.Ledger.Payments {
		p := &h.Ledger.Payments[i]
		period.From = min(period.From, p.CreatedAt)
		period.To = max(period.To, p.DecidedAt, p.ChangedAt, p.ReleasedAt)
	}
	period.To++ // A period excludes its end.
	return period
}

// Books are the figures for [period.From, period.To), in order of currency. What
// the ledger knows of later times is left out, so a closed month stays as it was.
func Books(ledger *history.Ledger, period history.Window) []*Book {
	lastEvents := lastEventsBefore(ledger, period.To)
	books := map[string]*Book{}
	for i := range ledger.Payments {
		p := &ledger.Payments[i]
		carried := p.Exposure != "" && (p.Exposure == "OPEN" || p.ReleasedAt >= period.From)
		inPeriod := p.DecidedAt < period.To && (p.DecidedAt >= period.From || carried)
		if !metStandIn(p) || !inPeriod {
			continue
		}
		if books[p.Currency] == nil {
			books[p.Currency] = &Book{Currency: p.Currency, Declined: map[string]Sum{}}
		}
		b := books[p.Currency]
		b.lines = append(b.lines, lineAt(p, period.To, lastEvents[p.ID]))
	}
	all := slices.SortedFunc(maps.Values(books), func(a, b *Book) int { return cmp.Compare(a.Currency, b.Currency) })
	for _, b := range all {
		slices.SortStableFunc(b.lines, func(x, y line) int { return cmp.Compare(x.DecidedAt, y.DecidedAt) })
		b.computeTotals(period)
		b.computeLevels(period)
	}
	return all
}

// metStandIn reports whether a sale was approved in stand-in, or declined by one of its limits.
func metStandIn(p *history.Payment) bool { return p.Exposure != "" || p.Limit != "" }

func (b *Book) computeTotals(period history.Window) {
	places := map[string]int{}
	for _, l := range b.lines {
		switch {
		case l.Exposure == "":
			sum := b.Declined[l.Limit]
			sum.add(l.Payment)
			b.Declined[l.Limit] = sum
			continue
		case l.DecidedAt < period.From:
			b.CarriedIn.add(l.Payment)
		default:
			b.Approved.add(l.Payment)
		}
		b.ByStatus[l.status].add(l.Payment)
		place, seen := places[l.Account]
		if !seen {
			place = len(b.Accounts)
			places[l.Account] = place
			b.Accounts = append(b.Accounts, Account{No: l.Account})
		}
		b.Accounts[place].Approved.add(l.Payment)
		if l.status != Recovered && l.status != Reversed {
			b.Accounts[place].Unpaid += l.Amount
		}
		if l.status == Recovered {
			b.Recovery = append(b.Recovery, l.endedAt-l.DecidedAt)
		}
		if l.status == Outstanding {
			b.Oldest = max(b.Oldest, period.To-l.DecidedAt)
		}
	}
	b.Recovery = page.NewSpread(b.Recovery)
	slices.SortFunc(b.Accounts, func(x, y Account) int {
		if x.Unpaid != y.Unpaid || x.Approved.Amount != y.Approved.Amount {
			return cmp.Or(cmp.Compare(y.Unpaid, x.Unpaid), cmp.Compare(y.Approved.Amount, x.Approved.Amount))
		}
		return cmp.Compare(x.No, y.No)
	})
}

func (b *Book) computeLevels(period history.Window) {
	var changes []Level
	for _, l := range b.lines {
		if l.Exposure == "" {
			continue
		}
		changes = append(changes, Level{max(l.DecidedAt, period.From), l.Amount})
		if released(l.Payment, period.To) {
			changes = append(changes, Level{l.ReleasedAt, -l.Amount})
		}
	}
	slices.SortFunc(changes, func(x, y Level) int { return cmp.Compare(x.At, y.At) })
	b.Levels = []Level{{At: period.From}}
	for _, change := range changes {
		// Changes at the same instant are added together, because their order is not known.
		if last := b.Levels[len(b.Levels)-1]; change.At > last.At {
			b.Levels = append(b.Levels, Level{change.At, last.Amount})
		}
		b.Levels[len(b.Levels)-1].Amount += change.Amount
	}
	b.Peak = slices.MaxFunc(b.Levels, func(x, y Level) int { return cmp.Compare(x.Amount, y.Amount) })
}
