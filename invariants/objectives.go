package invariants

import (
	"fmt"
	"math"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// The checks of a scenario's objectives. A run has each only if its scenario sets the objective.
const (
	ApprovedShare = "approved-share"
	LatencyP99    = "latency-p99"
)

// IsObjective reports whether a check is about how well the tills were served, and not about safety.
func IsObjective(name string) bool {
	return name == ApprovedShare || name == LatencyP99 || name == "deadline-sli"
}

func objectiveChecks(e *evidence) (checks []verdict.Check) {
	if e.Expect.Approved > 0 {
		checks = append(checks, approvedShare(e))
	}
	if e.Expect.P99 > 0 {
		checks = append(checks, latencyP99(e))
	}
	return checks
}

func approvedShare(e *evidence) verdict.Check {
	f := findings{Check: verdict.Check{Name: ApprovedShare, Verdict: verdict.Pass}}
	var missed []*caseFile
	e.each(&f, e.payable(), func(c *caseFile) {
		if !c.toldApproved() {
			missed = append(missed, c)
		}
	})
	if f.Examined == 0 {
		f.doubt("the wallet would have paid none of the sales")
		return f.Check
	}
	f.Note = fmt.Sprintf("%.2f%% approved, of the sales that the wallet would have paid; the objective is %.2f%%",
		100*(1-float64(len(missed))/float64(f.Examined)), 100*e.Expect.Approved)
	// A starved machine can open a breaker, which then stays open for a while.
	e.judgeObjective(&f, e.Expect.Approved, missed, func(c *caseFile) bool {
		return e.starved(c.sale.PlannedAt-e.Settings.BreakerOpenMax, c.waitEnded())
	})
	return f.Check
}

func latencyP99(e *evidence) verdict.Check {
	f := findings{Check: verdict.Check{Name: LatencyP99, Verdict: verdict.Pass}}
	var missed []*caseFile
	e.each(&f, (*caseFile).sold, func(c *caseFile) {
		if c.latency() > e.Expect.P99 {
			missed = append(missed, c)
		}
	})
	if f.Examined == 0 {
		f.doubt("the run had no sales")
		return f.Check
	}
	f.Note = "over 1% of the sales got no decision"
	if p99 := percentile(e.latencies(), 0.99); p99 != nil {
		f.Note = fmt.Sprintf("99%% decided within %.0f ms", *p99)
	}
	f.Note += fmt.Sprintf("; the objective is a p99 of %s", e.Expect.P99)
	// Overload explains as much delay as it lasted, also if the sale only met the queue that it left.
	e.judgeObjective(&f, 0.99, missed, func(c *caseFile) bool {
		from, to := c.sale.PlannedAt-time.Second, c.waitEnded()
		overload := lasted(e.Starved, from, to) + lasted(e.Stalls, from, to)
		return overload > 0 && overload >= to-c.sale.PlannedAt-e.Expect.P99
	})
	return f.Check
}

// judgeObjective requires that a share of the examined sales are not among the missed ones. Overload only adds
// misses, so an objective that is met passes. On a starved machine a miss shows nothing, and on any other
// only the misses that overload does not explain can fail it.
func (e *evidence) judgeObjective(f *findings, share float64, missed []*caseFile, overloadExplains func(*caseFile) bool) {
	allowed := f.Examined - rank(share, f.Examined)
	unexcused := slices.DeleteFunc(slices.Clone(missed), overloadExplains)
	switch {
	case e.generatorLagged():
		f.doubt("%s; but the load generator itself lagged", f.Note)
	case len(missed) <= allowed:
	case e.mostlyStarved():
		f.doubt("%s; but the machine was overloaded for most of the traffic", f.Note)
	case len(unexcused) > allowed:
		f.blame(unexcused[0], "%s", f.Note)
	default:
		f.doubt("%s; but the machine was overloaded then", f.Note)
	}
}

// lastSale is when the last sale was planned.
func (e *evidence) lastSale() (at history.Time) {
	for i := range e.Sales {
		at = max(at, e.Sales[i].PlannedAt)
	}
	return at
}

// generatorLagged reports whether the tills did not send the traffic that was planned.
func (e *evidence) generatorLagged() bool {
	end := e.lastSale() + history.Patience
	return slices.ContainsFunc(e.Stalls, func(w history.Window) bool { return w.To-w.From > history.Patience/10 && w.From < end })
}

// mostlyStarved reports whether programs waited for a CPU or a disk during more than half of the traffic.
func (e *evidence) mostlyStarved() bool {
	end := e.lastSale()
	return lasted(e.Starved, 0, end) > end/2
}

// lasted is how much of a span the windows cover. They must not overlap.
func lasted(windows []history.Window, from, to history.Time) (total time.Duration) {
	for _, w := range windows {
		total += max(0, min(w.To, to)-max(w.From, from))
	}
	return total
}

// waitEnded is when a sale's till heard its decision, or gave up.
func (c *caseFile) waitEnded() history.Time {
	return c.sale.PlannedAt + min(c.latency(), history.Patience)
}

// rank is how many of n it takes to make up a share.
func rank(share float64, n int) int {
	const roundingError = 1e-9 // must not push a whole rank up to the next
	return int(math.Ceil(share*float64(n) - roundingError))
}
