package fault

import (
	"math"
	"math/rand/v2"
	"time"
)

// Latency is how long calls take, by percentile. Any of them may be zero, for not given.
type Latency struct{ P50, P90, P95, P99, Max time.Duration }

// Longest is Max or, if that is not given, twice the highest percentile.
func (l Latency) Longest() time.Duration {
	if l.Max > 0 {
		return l.Max
	}
	return 2 * max(l.P50, l.P90, l.P95, l.P99)
}

// Quantile is the time within which a share of the calls end, for a share from 0 up to 1. The
// fastest call takes half the median. A median that is not given is a tenth of the lowest percentile that is.
func (l Latency) Quantile(share float64) time.Duration {
	// A straight line on this scale is close to the log-normal curve of real latencies, and a
	// square root, unlike a logarithm, gives the same bits on every machine.
	scale := func(share float64) float64 { return 1 / math.Sqrt(1-share) }
	const tailOverMedian = 10
	for _, next := range []time.Duration{l.P90, l.P95, l.P99, l.Max} {
		if l.P50 == 0 {
			l.P50 = next / tailOverMedian
		}
	}
	lowShare, low := 0.0, l.P50/2
	for _, high := range []struct {
		share float64
		time  time.Duration
	}{{0.5, l.P50}, {0.9, l.P90}, {0.95, l.P95}, {0.99, l.P99}, {0.999, l.Longest()}} {
		if high.time == 0 {
			continue
		} else if share <= high.share {
			return low + time.Duration(float64(high.time-low)*(scale(share)-scale(lowShare))/(scale(high.share)-scale(lowShare)))
		}
		lowShare, low = high.share, high.time
	}
	return low
}

// Draw is the time of one call, given a random hash of that call.
func (l Latency) Draw(hash uint64) time.Duration {
	if l == (Latency{}) {
		return 0
	}
	// The faults have used the hash as it is, to pick their share of the calls.
	return l.Quantile(float64(rand.NewPCG(hash, 0).Uint64()>>11) / (1 << 53))
}
