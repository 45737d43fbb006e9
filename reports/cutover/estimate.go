package cutover

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959964

// estimate is a value and its 95% interval.
type estimate[T any] struct{ value, low, high T }

// size is the cohort's total weight, and how many unweighted payments would be as precise.
func (c Cohort) size() (weight, effective float64) {
	squares := 0.0
	for _, o := range c {
		weight += o.weight
		squares += o.weight * o.weight
	}
	return weight, weight * weight / squares
}

func (c Cohort) only(is func(observation) bool) (those Cohort) {
	for _, o := range c {
		if is(o) {
			those = append(those, o)
		}
	}
	return those
}

// rates estimates, for each cohort, the share of payments for which is returns true. Payments
// are not independent: cohorts are made of whole accounts, and one empty account is declined
// again and again. Such an account might have fallen in either cohort, so both intervals widen
// by the larger of the two design effects.
func rates(hold, control Cohort, is func(observation) bool) (ofHold, ofControl estimate[float64]) {
	effect := max(hold.designEffect(is), control.designEffect(is))
	rate := func(c Cohort) estimate[float64] {
		if len(c) == 0 {
			return estimate[float64]{high: 1}
		}
		_, n := c.size()
		return wilson(c.share(is), n/effect)
	}
	return rate(hold), rate(control)
}

func (c Cohort) share(is func(observation) bool) float64 {
	hits, weight := 0.0, 0.0
	for _, o := range c {
		weight += o.weight
		if is(o) {
			hits += o.weight
		}
	}
	if hits == 0 {
		return 0
	}
	return hits / weight
}

// designEffect is how many times more the share varies, with payments grouped by account, than
// it would over independent payments.
func (c Cohort) designEffect(is func(observation) bool) float64 {
	p := c.share(is)
	if p == 0 || p == 1 {
		return 1
	}
	residuals := map[string]float64{}
	for _, o := range c {
		residuals[o.Account] -= o.weight * p
		if is(o) {
			residuals[o.Account] += o.weight
		}
	}
	weight, n := c.size()
	variance := 0.0
	for _, residual := range residuals {
		variance += residual * residual / (weight * weight)
	}
	return max(variance*n/(p*(1-p)), 1)
}

// wilson is the Wilson score interval for a share p of n, which stays sound for rare events
// and small n.
func wilson(p, n float64) estimate[float64] {
	middle := p + z95*z95/(2*n)
	half := z95 * math.Sqrt(p*(1-p)/n+z95*z95/(4*n*n))
	scale := 1 + z95*z95/n
	return estimate[float64]{p, max((middle-half)/scale, 0), min((middle+half)/scale, 1)}
}

// difference is a - b, with Newcombe's interval.
func difference(a, b estimate[float64]) estimate[float64] {
	d := a.value - b.value
	return estimate[float64]{d, d - math.Hypot(a.value-a.low, b.high-b.value), d + math.Hypot(a.high-a.value, b.value-b.low)}
}

// p99 estimates the 99th percentile of latency. Its interval runs between the latencies at the
// two ends of the Wilson interval around 99%.
func (c Cohort) p99() estimate[time.Duration] {
	if len(c) == 0 {
		return estimate[time.Duration]{}
	}
	sorted := slices.SortedFunc(slices.Values(c), func(a, b observation) int { return cmp.Compare(a.latency, b.latency) })
	weight, n := c.size()
	at := func(share float64) time.Duration {
		const roundingError = 1e-6 // in a sum of weights
		left := share*weight - roundingError
		for _, o := range sorted {
			left -= o.weight
			if left <= 0 {
				return o.latency
			}
		}
		return sorted[len(sorted)-1].latency
	}
	ranks := wilson(0.99, n)
	return estimate[time.Duration]{at(0.99), at(ranks.low), at(ranks.high)}
}

func declined(o observation) bool     { return o.Reason != "" }
func drifted(o observation) bool      { return o.Drifted }
func lost(o observation) bool         { return o.lost }
func uncollected(o observation) bool  { return o.late || stuckCapture(o) }
func stuckCapture(o observation) bool { return o.stuck && awaitsCapture(o.Payment) }
func stuckReturn(o observation) bool  { return o.stuck && !awaitsCapture(o.Payment) }

// DeclineRate is the share of the cohort that was declined.
func (c Cohort) DeclineRate() float64 { return c.share(declined) }

// P99 is the cohort's 99th percentile of latency.
func (c Cohort) P99() time.Duration { return c.p99().value }
