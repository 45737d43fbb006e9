package page

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Spread is durations in ascending order.
type Spread []time.Duration

// NewSpread sorts durations in place.
func NewSpread(durations []time.Duration) Spread {
	slices.Sort(durations)
	return durations
}

// At is a percentile: the least duration that the given share of the durations do not exceed.
// It is 0 if there are none.
func (s Spread) At(share float64) time.Duration {
	if len(s) == 0 {
		return 0
	}
	const roundingError = 1e-9 // must not push a whole rank up to the next
	rank := int(math.Ceil(share*float64(len(s)) - roundingError))
	return s[min(max(rank, 1), len(s))-1]
}

// String gives the median and the longest.
func (s Spread) String() string {
	return fmt.Sprintf("median %s, longest %s", Span(s.At(0.5)), Span(s.At(1)))
}
