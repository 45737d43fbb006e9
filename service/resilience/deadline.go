// Package resilience keeps a slow or dead dependency from taking the service
// with it: one deadline, a bulkhead for each dependency, and a breaker for each kind of call.
package resilience

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Deadline is the one moment by which a piece of work must be over.
type Deadline struct {
	At      time.Time
	Reserve time.Duration // kept back from every call, for the ledger write that follows
}

// Remaining is the time left, never below zero.
func (d Deadline) Remaining() time.Duration { return max(0, time.Until(d.At)) }

// TimeoutFor is the timeout of a call whose own limit is limit. With zero, the call must not be made.
func (d Deadline) TimeoutFor(limit time.Duration) time.Duration {
	return max(0, min(limit, d.Remaining()-d.Reserve))
}

// Header is the deadline as X-Deadline carries it: Unix seconds, three decimals.
func (d Deadline) Header() string {
	millis := d.At.UnixMilli()
	return fmt.Sprintf("%d.%03d", millis/1000, millis%1000)
}

// Budget is the time that a request has from now: the least of total and of
// its Request-Deadline-Ms and X-Deadline headers, and never below zero. A
// header that is not a number sets no deadline.
func Budget(now time.Time, total time.Duration, relativeMillis, unixSeconds string) time.Duration {
	budget := float64(total)
	if millis, ok := number(relativeMillis); ok {
		budget = min(budget, millis*1e6)
	}
	if seconds, ok := number(unixSeconds); ok {
		budget = min(budget, (math.Round(seconds*1e3)-float64(now.UnixMilli()))*1e6-float64(now.Nanosecond()%1e6))
	}
	return time.Duration(max(0, budget))
}

func number(text string) (float64, bool) {
	if text == "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}
