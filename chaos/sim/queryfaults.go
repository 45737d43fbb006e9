package sim

import (
	"time"

	"safeledger/scenarios"
)

// hit is one fault applied to one query.
type hit struct {
	*scenarios.Fault
	readOnly bool
	when     string // "before" or "after" the query's effect if a trigger aimed the fault at this query, and otherwise empty
	hash     uint64 // of the query; its bits decide whatever the fault leaves to chance
}

// These chances read different bits of the hash, and hold only for a fault that was not aimed.
func (h hit) oneInTwo() bool     { return h.when == "" && h.hash&0b10 == 0 }
func (h hit) oneInSixteen() bool { return h.when == "" && h.hash&0b1111 == 0 }

// failsSilently holds for one failure in four: the connection is not closed, so the caller has to time out.
func (h hit) failsSilently() bool { return h.hash&0b11_0000 == 0 }

// withinShare takes the hash's top 53 bits as a fraction.
func (h hit) withinShare() bool { return float64(h.hash>>11)/(1<<53) < float64(h.Share) }

// queryOutcome is the combination of what the faults do to one query.
type queryOutcome struct {
	refused                 bool // The query fails and has no effect.
	unacknowledged          bool // The query takes effect, but its caller sees a failure.
	silent                  bool // The caller learns of a failure only by timing out.
	delayBefore, delayAfter time.Duration
}

func (q *queryOutcome) add(h hit) {
	if act := actions[h.Kind].onQuery; act != nil {
		act(q, h)
	}
}

func (q *queryOutcome) delay(h hit) {
	if h.when == "after" || h.oneInTwo() {
		q.delayAfter += h.Delay
	} else {
		q.delayBefore += h.Delay
	}
}

// cut fails the query before its effect, unless it was aimed at the moment after.
func (q *queryOutcome) cut(h hit) { q.fail(h, h.when == "after") }

// crash fails most queries before their effect, and one in sixteen just after their commit.
func (q *queryOutcome) crash(h hit) { q.fail(h, h.when == "after" || h.oneInSixteen()) }

func (q *queryOutcome) fail(h hit, afterEffect bool) {
	if afterEffect {
		q.unacknowledged = true
	} else {
		q.refused = true
	}
	q.silent = q.silent || h.when == "" && h.failsSilently()
}

func (q *queryOutcome) loseAck(h hit) {
	if h.when != "" || h.withinShare() {
		q.unacknowledged = true
		q.silent = q.silent || h.failsSilently()
	}
}

func (q *queryOutcome) refuseWrite(h hit) { q.refused = q.refused || !h.readOnly }

func (q *queryOutcome) drop(hit) { q.refused, q.silent = true, true }
