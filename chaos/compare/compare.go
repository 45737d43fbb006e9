// Package compare decides whether a candidate binary serves its tills worse than the previous one.
//
// The evidence is rounds in which both binaries met the same sales at the same time. Sales within a
// round share their luck, so the unit of the statistics is the round: each gives one difference, and
// the spread of the differences is the noise.
package compare

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

const (
	// MinRounds is the fewest from which noise can be estimated at all.
	MinRounds = 3
	// Looks is how often the rounds may be judged, each time with more of them.
	Looks = 6
	// confidence is one-sided. Over three measures and six looks, the chance of failing a binary that
	// is within its tolerances is below 1%.
	confidence = 0.9995
)

// Round is one scenario with one seed, on both binaries.
type Round struct{ Previous, Candidate *verdict.Measures }

// Tolerance is how much worse the candidate may be.
type Tolerance struct {
	Approved float64 // a share of the payable sales
	P50, P99 time.Duration
}

// Judge gives a difference for each measure. One fails if it is above its tolerance by more than the
// noise, and passes if it is below by more than the noise. What lies between is inconclusive, and
// calls for more rounds. At the last look it passes, as no regression beyond the noise, unless the
// noise may have come from an overloaded machine.
func Judge(rounds []Round, t Tolerance, lastLook bool) []verdict.Difference {
	overloaded := slices.ContainsFunc(rounds, func(r Round) bool { return r.Previous.Overloaded || r.Candidate.Overloaded })
	differences := []verdict.Difference{
		approvals(rounds, t.Approved),
		latency("p50", rounds, t.P50, func(l verdict.Latency) *float64 { return l.P50 }),
		latency("p99", rounds, t.P99, func(l verdict.Latency) *float64 { return l.P99 }),
	}
	for i := range differences {
		switch d := &differences[i]; {
		case d.Worse-d.Noise > d.Tolerance:
			d.Verdict = verdict.Fail
		case d.Worse+d.Noise <= d.Tolerance || lastLook && !overloaded:
			d.Verdict = verdict.Pass
		default:
			d.Verdict = verdict.Inconclusive
		}
	}
	return differences
}

func approvals(rounds []Round, tolerance float64) verdict.Difference {
	var payable, missed float64
	d := difference(rounds, func(m *verdict.Measures) float64 {
		payable, missed = payable+float64(m.Payable), missed+float64(m.Payable-m.PayableApproved)
		return 100 * float64(m.PayableApproved) / float64(max(m.Payable, 1))
	})
	// A few rounds can agree by chance, so the noise is never taken for less than that of counting.
	// One more sale is taken as missed, since a count of none is no proof of a rate of none.
	rate := (missed + 1) / (payable + 2)
	counting := 100 * math.Sqrt(4*rate*(1-rate)/max(payable, 1))
	d.Measure, d.Unit, d.Tolerance = "approved", "%", 100*tolerance
	d.Worse, d.Noise = d.Previous-d.Candidate, max(d.Noise, distuv.UnitNormal.Quantile(confidence)*counting)
	return d
}

func latency(name string, rounds []Round, tolerance time.Duration, percentile func(verdict.Latency) *float64) verdict.Difference {
	d := difference(rounds, func(m *verdict.Measures) float64 {
		if ms := percentile(m.Latency); ms != nil {
			return *ms
		}
		return float64(history.Patience.Milliseconds())
	})
	d.Measure, d.Unit, d.Tolerance = name, "ms", 1000*tolerance.Seconds()
	return d
}

// difference is the mean of a measure on each side, with Student's bound on the paired differences as its noise.
func difference(rounds []Round, measure func(*verdict.Measures) float64) verdict.Difference {
	var previous, candidate, differences []float64
	for _, r := range rounds {
		p, c := measure(r.Previous), measure(r.Candidate)
		previous, candidate, differences = append(previous, p), append(candidate, c), append(differences, c-p)
	}
	n := float64(len(rounds))
	mean, deviation := stat.MeanStdDev(differences, nil)
	return verdict.Difference{
		Previous: stat.Mean(previous, nil), Candidate: stat.Mean(candidate, nil), Worse: mean,
		Noise: distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(confidence) * stat.StdErr(deviation, n),
	}
}

// Checks has a check for each difference.
func Checks(differences []verdict.Difference, rounds int) (checks []verdict.Check) {
	for _, d := range differences {
		check := verdict.Check{Name: d.Measure + "-no-worse", Verdict: d.Verdict, Examined: rounds}
		figures := fmt.Sprintf("%s against the previous binary's %s, with noise of %s and a tolerance of %s",
			d.Value(d.Candidate), d.Value(d.Previous), d.Gap(d.Noise), d.Gap(d.Tolerance))
		switch d.Verdict {
		case verdict.Fail:
			check.Violated, check.Violations = 1, []verdict.Violation{{Message: d.Measure + " has regressed: " + figures}}
		case verdict.Inconclusive:
			check.Note = "too noisy to tell: " + figures
		default:
			check.Note = "at most " + d.Gap(max(d.Worse+d.Noise, 0)) + " worse"
		}
		checks = append(checks, check)
	}
	return checks
}
