package run

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// noDecisionLatency is the latency of a sale that got no decision.
const noDecisionLatency = time.Duration(math.MaxInt64)

const (
	approved   = "approved"
	stoodIn    = "approved in stand-in"
	unanswered = "no decision"
)

// outcome is how some of a run's sales ended for the till.
type outcome struct {
	Name   string
	Count  int
	Share  float64
	bySlot [slots]int
}

func (d describer) addSales() {
	total := len(d.h.Sales)
	if total == 0 {
		d.addFact("Sales", "none")
		return
	}
	// A slot shorter than a second would show the gaps between sales, not their rate.
	seconds := int(d.traffic.To / time.Second)
	width := (seconds + slots - 1) / slots
	n := (seconds + width - 1) / width
	clock := page.Clock{To: time.Duration(n*width) * time.Second}

	all := make([]time.Duration, total) // each sale's latency
	bySlot := make([][]time.Duration, n)
	outcomes := map[string]*outcome{}
	inTime := 0
	for i := range d.h.Sales {
		sale := &d.h.Sales[i]
		slot := clock.Slot(sale.PlannedAt, n)
		name := unanswered
		all[i] = noDecisionLatency
		if answer := sale.Decision(); answer != nil {
			name = cmp.Or(answer.Reason, textIf(answer.StandIn, stoodIn), approved)
			all[i] = answer.DoneAt - sale.PlannedAt
		}
		if all[i] <= history.Patience {
			inTime++
		}
		if outcomes[name] == nil {
			outcomes[name] = &outcome{Name: name}
		}
		outcomes[name].Count++
		outcomes[name].bySlot[slot]++
		bySlot[slot] = append(bySlot[slot], all[i])
	}
	for _, o := range slices.SortedFunc(maps.Values(outcomes), func(a, b *outcome) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name)) }) {
		o.Share = float64(o.Count) / float64(total)
		d.Outcomes = append(d.Outcomes, *o)
	}
	spread := page.NewSpread(all)
	at := func(share float64) string {
		return cmp.Or(textIf(spread.At(share) == noDecisionLatency, unanswered), page.Span(spread.At(share)))
	}
	d.InTime = page.Percent(float64(inTime) / float64(total))
	d.P99 = at(0.99)
	objective := textIf(d.h.Expect.DeadlineSLI > 0, "; objective "+page.Percent(d.h.Expect.DeadlineSLI))
	d.addFact("Decided within "+page.Span(history.Patience), d.InTime+" of "+page.Plural(total, "sale")+objective)
	d.addFact("Latency at the till", fmt.Sprintf("p50 %s, p99 %s, p99.9 %s, slowest %s", at(0.5), at(0.99), at(0.999), at(1)))
	d.plotLatency(clock, bySlot)
	d.plotOutcomes(clock, n)
}

func (d describer) plotLatency(clock page.Clock, bySlot [][]time.Duration) {
	// A log axis has no zero, so shorter latencies are drawn at 0.1 ms.
	milliseconds := func(d time.Duration) float64 { return max(float64(d)/float64(time.Millisecond), 0.1) }
	shares := []float64{1, 0.99, 0.5}
	series := []page.Series{
		{Name: "slowest", Style: page.Curve, Colour: page.Sky},
		{Name: "p99", Style: page.Curve, Colour: page.Orange},
		{Name: "median", Style: page.Curve, Colour: page.Blue},
	}
	lost := page.Series{Name: "some got no decision", Style: page.Crosses, Colour: page.Vermilion}
	for slot, latencies := range bySlot {
		x := clock.Edge(float64(slot)+0.5, len(bySlot))
		spread := page.NewSpread(latencies)
		if answered, some := slices.BinarySearch(spread, noDecisionLatency); some {
			lost.Add(x, milliseconds(history.Patience))
			spread = spread[:answered]
		}
		for i := 0; i < len(shares) && len(spread) > 0; i++ {
			series[i].Add(x, milliseconds(spread.At(shares[i])))
		}
	}
	if slices.Equal(series[0].Points, series[1].Points) {
		series = series[1:]
	}
	d.plot(clock, page.Chart{Title: "Latency against the deadline", Caption: "From a sale's planned start to its decision; log scale.",
		Y:      page.Axis{Label: "Latency (ms)", Log: true},
		Series: append(series, horizontalLine(clock, "the till's deadline", milliseconds(history.Patience)), lost)})
}

func (d describer) plotOutcomes(clock page.Clock, n int) {
	fixed := map[string]page.Colour{approved: page.Blue, stoodIn: page.Sky, unanswered: page.Black}
	spare := []page.Colour{page.Orange, page.Vermilion, page.Purple, page.Green, page.Yellow}
	var stack []page.Series
	var height [slots]int
	for _, o := range d.Outcomes {
		layer := page.Series{Name: o.Name, Style: page.Area, Colour: page.Grey}
		if colour, ok := fixed[o.Name]; ok {
			layer.Colour = colour
		} else if len(spare) > 0 {
			layer.Colour, spare = spare[0], spare[1:]
		}
		for slot := range n {
			height[slot] += o.bySlot[slot]
		}
		for slot := range n + 1 {
			layer.Add(clock.Edge(float64(slot), n), float64(height[min(slot, n-1)]*n)/clock.To.Seconds())
		}
		stack = append(stack, layer)
	}
	slices.Reverse(stack)
	d.plot(clock, page.Chart{Title: "Outcomes by reason", Caption: "What the tills were told, stacked.", Y: page.Axis{Label: "Sales a second"}, Series: stack})
}
