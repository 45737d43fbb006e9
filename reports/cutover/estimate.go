package cutover

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// z is the normal quantile of a two-sided 95% interval.
const z = 1.959964

// estimate is a value and its 95% interval.
type estimate[T any] struct{ value, low, high T }

// size is the cohort's total weight, and how many unweighted payments would be as precise.
func (c Cohort) size() (weight, effective float64) {
	squares := 0.0
	for _, o := range c {
		weight, squares = weight+o.weight, squares+o.weight*o.weight
	}
	return weight, weight * weight / squares
}

func (c Cohort) count(is func(observation) bool) (n int) {
	for _, o := range c {
		if is(o) {
			n++
		}
	}
	return n
}

// rates are the shares of both cohorts that are so. Cohorts are made of whole
// accounts, and one empty account declines again and again; since it might have
// fallen in either, both intervals widen by the worse of the two clusterings.
func rates(hold, control Cohort, is func(observation) bool) (ofHold, ofControl estimate[float64]) {
	clustering := max(hold.clustering(is), control.clustering(is))
	rate := func(c Cohort) estimate[float64] {
		if len(c) == 0 {
			return estimate[float64]{high: 1}
		}
		_, n := c.size()
		return wilson(c.share(is), n/clustering)
	}
	return rate(hold), rate(control)
}

func (c Cohort) share(is func(observation) bool) float64 {
	hits, weight := 0.0, 0.0
	for _, o := range c {
		if weight += o.weight; is(o) {
			hits += o.weight
		}
	}
	if hits == 0 {
		return 0
	}
	return hits / weight
}

// clustering is the design effect: how many times more the share varies over
// accounts than it would over independent payments.
func (c Cohort) clustering(is func(observation) bool) float64 {
	p := c.share(is)
	if p == 0 || p == 1 {
		return 1
	}
	residuals := map[string]float64{}
	for _, o := range c {
		residuals[o.account] -= o.weight * p
		if is(o) {
			residuals[o.account] += o.weight
		}
	}
	weight, n := c.size()
	variance := 0.0
	for _, residual := range residuals {
		variance += residual * residual / (weight * weight)
	}
	return max(variance*n/(p*(1-p)), 1)
}

// wilson is the score interval, which stays sound for rare events and small n.
func wilson(p, n float64) estimate[float64] {
	middle, half, scale := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n)), 1+z*z/n
	return estimate[float64]{p, max((middle-half)/scale, 0), min((middle+half)/scale, 1)}
}

// difference is a - b, with Newcombe's interval.
func difference(a, b estimate[float64]) estimate[float64] {
	d := a.value - b.value
	return estimate[float64]{d, d - math.Hypot(a.value-a.low, b.high-b.value), d + math.Hypot(a.high-a.value, b.value-b.low)}
}

// p99 takes its interval from the ranks around it.
func (c Cohort) p99() estimate[time.Duration] {
	if len(c) == 0 {
		return estimate[time.Duration]{}
	}
	sorted := slices.SortedFunc(slices.Values(c), func(a, b observation) int { return cmp.Compare(a.latency, b.latency) })
	weight, n := c.size()
	at := func(share float64) time.Duration {
		left := share*weight - 1e-6
		for _, o := range sorted {
			if left -= o.weight; left <= 0 {
				return o.latency
			}
		}
		return sorted[len(sorted)-1].latency
	}
	ranks := wilson(0.99, n)
	return estimate[time.Duration]{at(0.99), at(ranks.low), at(ranks.high)}
}

func declined(o observation) bool { return o.declined }
func orphaned(o observation) bool { return o.orphaned }
func drifted(o observation) bool  { return o.drifted }

// DeclineRate is the share of the cohort that was declined.
func (c Cohort) DeclineRate() float64 { return c.share(declined) }

// P99 is the cohort's 99th percentile of latency.
func (c Cohort) P99() time.Duration { return c.p99().value }
