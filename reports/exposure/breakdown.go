package exposure

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// These keep the page small enough to open and print. The CSV has every payment.
const (
	maxOutageCharts = 60
	maxShops        = 200
)

// collectingShown is the least time after an outage that its chart may show. A longer outage gets
// as long again. A debt that is paid later than that would squeeze the outage into a line.
const collectingShown = 10 * time.Minute

// Tally adds up some of the sales that found the wallet unavailable.
type Tally struct {
	Currency                     string
	Approved, Declined           Sum
	Recovered, Lost, Outstanding int64
}

func (t *Tally) add(l line) {
	t.Currency = l.Currency
	if l.Exposure == "" {
		t.Declined.add(l.Payment)
		return
	}
	t.Approved.add(l.Payment)
	switch l.status {
	case Recovered:
		t.Recovered += l.Amount
	case Unrecovered, WrittenOff:
		t.Lost += l.Amount
	case Outstanding:
		t.Outstanding += l.Amount
	case Reversed:
	}
}

// Outage is one outage's part of a book.
type Outage struct {
	history.Window
	Tally
	Number    int   // from 1
	Peak      int64 // of the whole exposure, earlier debts included
	settledAt history.Time
}

// Length is how long the outage lasted.
func (o *Outage) Length() time.Duration { return o.To - o.From }

// Outages splits a book's sales of the period by outage. A sale belongs to the latest outage that
// began before it, because stand-in goes on until the service notices that the wallet is back.
func (r *Report) Outages(b *Book) (outages []*Outage) {
	lines := b.lines
	for len(lines) > 0 && lines[0].DecidedAt < r.Period.From {
		lines = lines[1:]
	}
	for i, w := range r.outages {
		o := &Outage{Window: history.Window{From: max(w.From, r.Period.From), To: min(w.To, r.Period.To)}, Number: i + 1}
		next := r.Period.To
		if i+1 < len(r.outages) {
			next = r.outages[i+1].From
		}
		o.settledAt = o.To
		lastSale, shownUntil := o.From, min(next, o.To+max(o.Length(), collectingShown))
		for ; len(lines) > 0 && lines[0].DecidedAt < next; lines = lines[1:] {
			l := lines[0]
			o.add(l)
			lastSale = l.DecidedAt
			if l.Exposure != "" && released(l.Payment, shownUntil) {
				o.settledAt = max(o.settledAt, l.ReleasedAt)
			}
		}
		if o.Currency == "" { // No sale in this currency met the outage.
			continue
		}
		o.settledAt = max(o.settledAt, lastSale)
		for _, level := range b.levelsIn(history.Window{From: o.From, To: lastSale}) {
			o.Peak = max(o.Peak, level.Amount)
		}
		outages = append(outages, o)
	}
	return outages
}

// Plotted picks the outages that get a chart of their own, in order of time. A run's only outage
// needs none, because it fills the main chart.
func (r *Report) Plotted(outages []*Outage) []*Outage {
	if !r.Production() && len(outages) == 1 {
		return nil
	}
	plotted := slices.DeleteFunc(slices.Clone(outages), func(o *Outage) bool { return o.Peak == 0 })
	slices.SortStableFunc(plotted, func(a, b *Outage) int { return cmp.Compare(b.Approved.Amount, a.Approved.Amount) })
	plotted = plotted[:min(len(plotted), maxOutageCharts)]
	slices.SortFunc(plotted, func(a, b *Outage) int { return cmp.Compare(a.Number, b.Number) })
	return plotted
}

// Shop is one shop's part of a book. A shop is the scope of its tills' keys.
type Shop struct {
	Name string
	Tally
}

// Shops splits a book by shop, the largest loss first. Past maxShops, the rest share a row.
func (*Report) Shops(b *Book) []*Shop {
	byScope := map[string]*Shop{}
	for _, l := range b.lines {
		if byScope[l.Scope] == nil {
			byScope[l.Scope] = &Shop{Name: cmp.Or(l.Scope, "not recorded")}
		}
		byScope[l.Scope].add(l)
	}
	shops := slices.SortedFunc(maps.Values(byScope), func(x, y *Shop) int {
		return cmp.Or(cmp.Compare(y.Lost, x.Lost), cmp.Compare(y.Approved.Amount, x.Approved.Amount), cmp.Compare(x.Name, y.Name))
	})
	if len(shops) <= maxShops {
		return shops
	}
	others := &Shop{Name: page.Plural(len(shops)-maxShops, "other shop")}
	listed := map[*Shop]bool{}
	for _, shop := range shops[:maxShops] {
		listed[shop] = true
	}
	for _, l := range b.lines {
		if !listed[byScope[l.Scope]] {
			others.add(l)
		}
	}
	return append(shops[:maxShops], others)
}
