package invariants

import (
	"maps"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// alertsHonest holds the service's metrics to what the other records show.
func alertsHonest(e *evidence, f *findings) {
	if len(e.Readings) == 0 {
		return
	}
	e.checkGauges(f)
	// A counter starts again with its process, and misses what its process never learned.
	if !slices.ContainsFunc(e.Hits, func(hit history.Hit) bool { return e.kindOf(&hit).Can(fault.Hinders) }) &&
		!e.neverHealed() {
		e.checkCounters(f)
	}
}

// reading adds up a metric over the instances, or with an instance for that one, and over the series that have all of some labels.
func (e *evidence) reading(instance int, name string, labels ...string) (sum int) {
	for _, r := range e.Readings {
		if r.Name == name && sameInstance(r.Instance, instance) &&
			!slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(r.Labels, label) }) {
			sum += int(r.Value)
		}
	}
	return sum
}

func (e *evidence) checkGauges(f *findings) {
	instance := e.Readings[0].Instance
	want := map[string]int{}
	busy := false
	for i := range e.cases {
		c := &e.cases[i]
		for name, counts := range map[string]bool{
			"drifted_payments": c.Drifted, "capture_failed_payments": c.State == "CAPTURE_FAILED",
			"closed_refunds": c.State == "REVERSAL_PENDING" && c.Queue == "",
		} {
			if counts {
				want[name]++
			}
		}
		if c.Exposure == "OPEN" {
			want["standin_exposure"] += int(c.Amount)
		}
		busy = busy || c.Queue != "" && c.Queue != "audit" || c.Queue == "audit" && c.lastCallAt() > e.EndedAt-history.Patience
	}
	if busy { // The ledger may have changed between the two readings.
		return
	}
	for _, name := range []string{"drifted_payments", "capture_failed_payments", "closed_refunds", "standin_exposure", "work_items"} {
		if f.Examined++; e.reading(instance, name) != want[name] {
			f.blame(nil, "at rest the metric %s is %d, and the ledger has %d", name, e.reading(instance, name), want[name])
		}
	}
	if held := e.reading(0, "pool_in_use") - e.reading(0, "pool_in_use", "pool=wallet-async"); held != 0 {
		f.blame(nil, "%d permits are still held at rest", held)
	}
}

// checkCounters requires the counts of decisions and of problems to lie between what surely happened and what may have.
func (e *evidence) checkCounters(f *findings) {
	// Each key is a counter's name and some of its labels, with spaces between.
	least, most := map[string]int{}, map[string]int{"payments_decided_total": 0, "till_problems_total": 0}
	count := func(series string, surely bool) {
		if most[series]++; surely {
			least[series]++
		}
	}
	for i := range e.cases {
		c := &e.cases[i]
		if c.stored() && !c.tombstone() {
			count("payments_decided_total", true)
			count("payments_decided_total mode="+c.Mode+" reason="+c.Reason, true)
			// A reversal times the payment that it declines by the database's clock, which may be off.
			count("payments_decided_total within_deadline=true", e.Settings.ServerTotal < history.Patience && c.Reason != "REVERSED_BEFORE_AUTH")
		}
		for j := range c.sale.Exchanges {
			if x := &c.sale.Exchanges[j]; x.Code >= 400 || x.Code == 0 {
				count("till_problems_total", x.Code != 0)
			}
		}
	}
	for _, series := range slices.Sorted(maps.Keys(most)) {
		words := strings.Fields(series)
		f.Examined++
		if got := e.reading(0, words[0], words[1:]...); got < least[series] || got > most[series] {
			f.blame(nil, "the metric %s is %d; by the other records it is from %d to %d", series, got, least[series], most[series])
		}
	}
}
