package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"safeledger/invariants/verdict"
	"safeledger/reports/page"
	"safeledger/scenarios/fault"
)

const (
	// manyRuns is the most runs that a page lists at its top. With more, it opens with a glance.
	manyRuns = 10
	// hardestShown is how many of the runs that cost most a glance names.
	hardestShown = 5
)

// glance is the top of a long report: what was tried, and what it cost.
type glance struct {
	Tried   []*trial
	Faults  string
	Cost    []page.Fact
	Hardest []*run // those that turned most sales away
	Losing  []*run // those that lost most money
	Failed  []*run // those that did not pass
}

// trial is all the runs of one kind.
type trial struct {
	Name           string
	Verdict        verdict.Verdict
	Runs, Payments int
	Covers         time.Duration
	passed         int
}

// Passed says how many of the runs did.
func (t *trial) Passed() string { return fmt.Sprintf("%d of %d", t.passed, t.Runs) }

var worldNames = map[string]string{
	fault.Sim: "Scenarios in virtual time", fault.Live: "Scenarios on real processes", fault.Docker: "Scenarios in containers",
}

// Glance is nil for a short report.
func (o *overview) Glance() *glance {
	if len(o.Runs) <= manyRuns {
		return nil
	}
	g := &glance{}
	struck, lost := map[fault.Kind]bool{}, map[string]int64{}
	var measured []*run
	var payable, approved, unanswered int
	for _, r := range o.asAdded {
		g.count(r)
		if r.Verdict != verdict.Pass {
			g.Failed = append(g.Failed, r)
		}
		if r.Detail == nil {
			continue
		}
		for _, f := range r.Detail.Faults {
			if f.Fired > 0 {
				struck[f.Kind] = true
			}
		}
		m := r.Measures
		payable, approved, unanswered = payable+m.Payable, approved+m.PayableApproved, unanswered+m.Outcomes[verdict.NoDecision]
		for _, loss := range m.MoneyLost {
			lost[loss.Currency] += loss.Unpaid + loss.Unrefunded
		}
		if m.PayableApproved < m.Payable {
			measured = append(measured, r)
		}
		if len(m.MoneyLost) > 0 {
			g.Losing = append(g.Losing, r)
		}
	}
	if payable == 0 {
		return g
	}
	g.Faults = fmt.Sprintf("%d of the %d kinds of fault struck in the scenarios.", len(struck), len(fault.Definitions()))
	g.Cost = []page.Fact{
		{Label: "Approved", Value: page.Percent(float64(approved)/float64(payable)) + " of " + page.Plural(payable, "sale") + " that the wallet would have paid"},
		{Label: "No decision in 3 s", Value: page.Plural(unanswered, "sale")},
		{Label: "Money lost", Value: cmp.Or(page.Totals(lost), "0") + textIf(len(g.Losing) > 0, ", in "+page.Plural(len(g.Losing), "run"))},
	}
	slices.SortStableFunc(measured, func(a, b *run) int { return b.Missed() - a.Missed() })
	slices.SortStableFunc(g.Losing, func(a, b *run) int { return cmp.Compare(b.minorUnitsLost(), a.minorUnitsLost()) })
	g.Hardest, g.Losing = measured[:min(len(measured), hardestShown)], g.Losing[:min(len(g.Losing), hardestShown)]
	return g
}

// count adds a run to the trial of its kind. One with no history, such as a search, is a kind of its own.
func (g *glance) count(r *run) {
	name := r.Scenario
	if r.Detail != nil {
		name = cmp.Or(worldNames[r.World], "Scenarios in the "+r.World+" world")
	}
	at := slices.IndexFunc(g.Tried, func(t *trial) bool { return t.Name == name })
	if at < 0 {
		at, g.Tried = len(g.Tried), append(g.Tried, &trial{Name: name, Verdict: verdict.Pass})
	}
	t := g.Tried[at]
	t.Runs, t.Payments, t.Verdict = t.Runs+1, t.Payments+r.Payments, t.Verdict.And(r.Verdict)
	t.Covers += time.Duration(r.SimulatedSeconds * float64(time.Second))
	if r.Verdict == verdict.Pass {
		t.passed++
	}
}

// Missed counts the sales that the wallet would have paid, and that were not approved.
func (r *run) Missed() int { return r.Measures.Payable - r.Measures.PayableApproved }

// minorUnitsLost adds up all currencies, which is good enough for an order.
func (r *run) minorUnitsLost() (total int64) {
	for _, loss := range r.Measures.MoneyLost {
		total += loss.Unpaid + loss.Unrefunded
	}
	return total
}
