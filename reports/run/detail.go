package run

import (
	"fmt"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
	"safeledger/scenarios/fault"
)

const (
	slots = 60 // how many parts a plot's time axis is cut into
	// minNoticeableDelay is the least landing delay that is more than the wallet's ordinary work.
	minNoticeableDelay = 100 * time.Millisecond
	maxSourceBytes     = 4000 // of the scenario's YAML shown
	maxFaults          = 40
)

// detail is what the page shows of a history. Its size does not depend on the run's.
type detail struct {
	InTime, P99 string
	Facts       []page.Fact
	Figures     []page.Figure
	Outcomes    []outcome
	Faults      []history.Fault
	MoreFaults  int
	Source      string
}

// describer fills a detail from a history.
type describer struct {
	*detail
	h              *history.History
	traffic, whole page.Clock // the period in which sales were made, and the whole run
}

func describe(h *history.History) *detail {
	d := describer{detail: &detail{InTime: "-", P99: "-"}, h: h}
	d.traffic.To = time.Second
	for i := range h.Sales {
		d.traffic.To = max(d.traffic.To, (h.Sales[i].PlannedAt + time.Second).Truncate(time.Second))
	}
	d.whole.To = max(d.traffic.To, h.EndedAt)
	d.addSales()
	d.addSamples()
	d.addRefunds()
	d.addLandings()
	d.addDrift()
	if len(h.Stalls) > 0 {
		d.addFact("Overloaded machine", "the harness's timers ran late "+page.Plural(len(h.Stalls), "time"))
	}
	// The faults and the source are copied, so that the history can be freed.
	d.Faults = append(d.Faults, h.Faults[:min(len(h.Faults), maxFaults)]...)
	d.MoreFaults = len(h.Faults) - len(d.Faults)
	d.Source = strings.Clone(h.Source)
	if len(h.Source) > maxSourceBytes {
		d.Source = strings.ToValidUTF8(h.Source[:maxSourceBytes], "") + "\n# The rest is in the history file."
	}
	return d.detail
}

func (d describer) addFact(label, value string) {
	d.Facts = append(d.Facts, page.Fact{Label: label, Value: value})
}

// plot draws c over time, with the faults shaded.
func (d describer) plot(clock page.Clock, c page.Chart) {
	c.X, c.BandName = clock.Axis(), "a fault is on"
	for _, f := range d.h.Faults {
		if f.Fired > 0 && f.Kind.Target() != fault.Clock && f.Overlaps(clock.From, clock.To) {
			c.Bands = append(c.Bands, page.Band{From: clock.X(f.From), To: clock.X(f.To)})
		}
	}
	d.Figures = append(d.Figures, c.Draw())
}

func horizontalLine(clock page.Clock, name string, y float64) page.Series {
	s := page.Series{Name: name, Style: page.Limit, Colour: page.Black}
	s.Add(clock.X(clock.From), y)
	s.Add(clock.X(clock.To), y)
	return s
}

// sampled is one field of the samples over time, and its highest value.
func (d describer) sampled(name string, colour page.Colour, field func(history.Sample) float64) (page.Series, float64) {
	s := page.Series{Name: name, Style: page.Steps, Colour: colour}
	peak := 0.0
	for _, sample := range d.h.Samples {
		s.Add(d.whole.X(sample.At), field(sample))
		peak = max(peak, field(sample))
	}
	if peak == 0 {
		s.Points = nil
	}
	return d.whole.Peaks(s, slots), peak
}

func (d describer) addSamples() {
	if len(d.h.Samples) == 0 {
		return
	}
	breakers, open := d.sampled("open or half-open", page.Vermilion, func(s history.Sample) float64 { return float64(s.OpenBreakers) })
	if open == 0 {
		d.addFact("Breaker", "closed in every sample")
	} else {
		d.addFact("Breaker", fmt.Sprintf("open on up to %.0f of %s", open, page.Plural(d.h.Instances, "instance")))
		d.plot(d.whole, page.Chart{Title: "Breaker state", Y: page.Axis{Label: "Instances", Whole: true}, Series: []page.Series{breakers}})
	}
	var oldest time.Duration
	for _, s := range d.h.Samples {
		oldest = max(oldest, s.OldestWork)
	}
	backlog, most := d.sampled("open work items", page.Blue, func(s history.Sample) float64 { return float64(s.Backlog) })
	dead, _ := d.sampled("of which DEAD", page.Vermilion, func(s history.Sample) float64 { return float64(s.Dead) })
	if most == 0 {
		d.addFact("Backlog", "empty in every sample")
		return
	}
	d.addFact("Backlog", fmt.Sprintf("up to %s, oldest %s", page.Plural(int(most), "item"), page.Span(oldest)))
	d.plot(d.whole, page.Chart{Title: "Backlog", Y: page.Axis{Label: "Work items", Whole: true}, Series: []page.Series{backlog, dead}})
	if oldest > 0 {
		unit, name := page.Unit(oldest)
		age, _ := d.sampled("oldest open item", page.Purple, func(s history.Sample) float64 { return float64(s.OldestWork) / float64(unit) })
		d.plot(d.whole, page.Chart{Title: "Age of the backlog", Y: page.Axis{Label: "Age (" + name + ")"}, Series: []page.Series{age}})
	}
}
