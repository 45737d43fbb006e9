package exposure

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// plotSlots is how many parts the time axis is cut into, to thin the plotted points.
const plotSlots = 400

// Figure plots a book's exposure against the global cap, over the whole period.
func (r *Report) Figure(b *Book) page.Figure {
	shown := r.Period
	if !r.Production() {
		// A run may idle for hours after its last change, waiting for audits.
		last := b.Levels[len(b.Levels)-1].At
		if len(r.outages) > 0 {
			last = max(last, r.outages[len(r.outages)-1].To)
		}
		shown.To = min(shown.To, last+(last-shown.From)/10+time.Second)
	}
	c := r.chart(b, shown)
	c.Title, c.Wide = "Exposure against the cap", true
	c.Caption = "Exposure is money approved and not yet collected. What the wallet refuses stays in it until it is written off."
	return c.Draw()
}

// OutageFigure plots one outage and the collecting that followed it.
func (r *Report) OutageFigure(b *Book, o *Outage) page.Figure {
	margin := (o.settledAt-o.From)/10 + time.Second
	c := r.chart(b, history.Window{From: max(o.From-margin, r.Period.From), To: min(o.settledAt+margin, r.Period.To)})
	c.Title, c.Caption, c.BandName = fmt.Sprint("Outage ", o.Number), "From "+r.When(o.From)+", for "+page.Span(o.Length())+".", "wallet outage"
	return c.Draw()
}

// levelsIn are the levels of a window, starting with the one in force at its start.
func (b *Book) levelsIn(w history.Window) []Level {
	after := func(at history.Time) int {
		return sort.Search(len(b.Levels), func(i int) bool { return b.Levels[i].At > at })
	}
	first := max(after(w.From)-1, 0)
	return b.Levels[first:max(after(w.To), first+1)]
}

func (r *Report) chart(b *Book, shown history.Window) page.Chart {
	clock := page.Clock{From: shown.From, To: shown.To}
	if r.Production() { // A run's axis shows the time into the run, not dates.
		clock.Start = r.Start
	}
	major := func(minor int64) float64 { return page.Major(float64(minor), b.Currency) }
	exposure := page.Series{Name: "exposure", Style: page.Steps, Colour: page.Blue}
	levels := b.levelsIn(shown)
	for _, level := range levels {
		exposure.Add(clock.X(max(level.At, shown.From)), major(level.Amount))
	}
	exposure.Add(clock.X(clock.To), major(levels[len(levels)-1].Amount))
	limit := page.Series{Name: "global cap", Style: page.Limit, Colour: page.Vermilion}
	for _, change := range append(slices.Clone(r.Changes()), history.SwitchChange{At: clock.To}) {
		at := min(max(change.At, clock.From), clock.To)
		if s := r.switchesAt(at); s.Currency == b.Currency {
			limit.Add(clock.X(at), major(s.GlobalCap))
		}
	}
	c := page.Chart{BandName: "wallet outage", X: clock.Axis(), Y: page.Axis{Label: "Exposure (" + b.Currency + ")"},
		Series: []page.Series{clock.Peaks(exposure, plotSlots), limit}}
	if r.inferred {
		c.BandName += ", inferred from the sales that met it"
	}
	for _, w := range r.outages {
		c.Bands = append(c.Bands, page.Band{From: clock.X(w.From), To: clock.X(w.To)})
	}
	return c
}
