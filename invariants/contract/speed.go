package contract

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"safeledger/invariants/verdict"
)

const (
	// workerTimeout is the service's default for the calls that no till waits for.
	workerTimeout = 2 * time.Second
	// minTimedCalls is how many calls of a kind it takes to speak of their usual time.
	minTimedCalls = 5
)

// speed gathers how long the wallet takes to answer each call.
type speed struct {
	saleTimeout time.Duration
	mu          sync.Mutex
	took        map[op][]time.Duration
}

func (s *speed) observe(x exchange) {
	if x.isAnswer() && x.op != readFunds {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.took[x.op] = append(s.took[x.op], x.answered.Sub(x.sent))
	}
}

// judge finds the calls that usually take longer than the service waits. It goes by the median,
// so that a pause of this machine is not blamed on the wallet.
func (s *speed) judge() (note string, violations []verdict.Violation) {
	var slowest time.Duration
	for _, o := range slices.Sorted(maps.Keys(s.took)) {
		took := slices.Sorted(slices.Values(s.took[o]))
		median, limit := took[len(took)/2], max(workerTimeout, s.saleTimeout)
		if o == debit || o == hold {
			limit = s.saleTimeout
		}
		if median >= slowest {
			slowest, note = median, fmt.Sprintf("the slowest call is %s, with a median of %s", o, median.Round(time.Millisecond/10))
		}
		if median > limit && len(took) >= minTimedCalls {
			violations = append(violations, verdict.Violation{Message: fmt.Sprintf(
				"half of the %d %s calls took %s or more; the service gives up after %s", len(took), o, median.Round(time.Millisecond), limit)})
		}
	}
	return note, violations
}
