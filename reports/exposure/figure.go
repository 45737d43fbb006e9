package exposure

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// plotSlots is how many parts the time axis is cut into, to thin the plotted points.
const plotSlots = 400

// Figure plots a book's exposure against the global cap.
func (r *Report) Figure(b *Book) page.Figure {
	clock := page.Clock{From: r.Period.From, To: r.Period.To, Start: r.Start}
	if !r.Production() {
		// A run may idle for hours after its last change, waiting for audits.
		last := b.Levels[len(b.Levels)-1].At
		if len(r.outages) > 0 {
			last = max(last, r.outages[len(r.outages)-1].To)
		}
		clock.Start = time.Time{} // The axis shows the time into the run, not dates.
		clock.To = min(clock.To, last+(last-clock.From)/10+time.Second)
	}
	major := func(minor int64) float64 { return page.Major(float64(minor), b.Currency) }
	exposure := page.Series{Name: "exposure", Style: page.Steps, Colour: page.Blue}
	for _, level := range b.Levels {
		exposure.Add(clock.X(level.At), major(level.Amount))
	}
	exposure.Add(clock.X(clock.To), major(b.Levels[len(b.Levels)-1].Amount))
	limit := page.Series{Name: "global cap", Style: page.Limit, Colour: page.Vermilion}
	for _, change := range append(slices.Clone(r.Changes()), history.SwitchChange{At: clock.To}) {
		at := min(max(change.At, clock.From), clock.To)
		if s := r.switchesAt(at); s.Currency == b.Currency {
			limit.Add(clock.X(at), major(s.GlobalCap))
		}
	}
	c := page.Chart{Title: "Exposure against the cap", Wide: true, BandName: "wallet outage",
		Caption: "Money approved and not yet collected. What the wallet refuses stays in it until it is written off.",
		X:       clock.Axis(), Y: page.Axis{Label: "Exposure (" + b.Currency + ")"},
		Series: []page.Series{clock.Peaks(exposure, plotSlots), limit}}
	if r.inferred {
		c.BandName += ", inferred from the sales that met it"
	}
	for _, w := range r.outages {
		c.Bands = append(c.Bands, page.Band{From: clock.X(w.From), To: clock.X(w.To)})
	}
	return c.Draw()
}
