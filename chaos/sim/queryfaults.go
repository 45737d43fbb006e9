package sim

import (
	"time"

	"safeledger/invariants/history"
)

// hit is one fault applied to one query.
type hit struct {
	*injection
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

// strikes is what the faults do to one query, and which of them do anything.
type strikes struct {
	queryOutcome
	hits []history.Hit
}

func (s *strikes) add(h hit) {
	act := actions[h.Kind].onQuery
	if act == nil {
		return
	}
	var alone queryOutcome
	act(&alone, h)
	act(&s.queryOutcome, h)
	record := history.Hit{Fault: h.index, Delay: alone.delayBefore + alone.delayAfter}
	switch {
	case alone == queryOutcome{}:
		return
	case alone.silent || alone.unacknowledged:
		record.Error = history.Unconfirmed
	case alone.refused:
		record.Error = history.Refused
	}
	s.hits = append(s.hits, record)
}

func (q *queryOutcome) delay(h hit) {
	delay := h.Delay
	if h.Varies() {
		delay = h.Level(time.Since(h.began), h.span).DelayOf(h.hash)
	}
	if h.when == "after" || h.oneInTwo() {
		q.delayAfter += delay
	} else {
		q.delayBefore += delay
	}
}

// cut fails the query before its effect, unless it was aimed at the moment after.
func (q *queryOutcome) cut(h hit) { q.fail(h, h.when == "after") }

// crash fails most queries before their effect, and one in sixteen just after their commit.
func (q *queryOutcome) crash(h hit) { q.fail(h, h.when == "after" || h.oneInSixteen()) }

// failOver keeps writes waiting for the stalled standby, and they are lost with the primary. Then it is a crash.
func (q *queryOutcome) failOver(h hit) {
	if time.Since(h.began) >= h.Stall {
		q.crash(h)
	} else if !h.readOnly {
		q.drop(h)
	}
}

// silence leaves a share of the queries unanswered. Half of those take effect.
func (q *queryOutcome) silence(h hit) {
	if h.withinShare() {
		q.fail(h, h.oneInTwo())
		q.silent = true
	}
}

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
