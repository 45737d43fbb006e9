package model

import (
	"net/http"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// What the manual promises of the relay.
const (
	RelayLease     = 10 * time.Second
	PublishWait    = 5 * time.Second
	FirstBackoff   = time.Second
	LongestBackoff = 30 * time.Second
	GonePause      = 5 * time.Minute
	ThrottledLanes = 8

	relayLanes  = 32
	laneWait    = 500 * time.Millisecond // An unanswered event then gives up its lane.
	roundLimit  = 2 * time.Second
	longestRest = 4 * time.Second
)

// delivery is one try at the first of a payment's undelivered events.
type delivery struct {
	*history.Request
	events []history.RelayedItem
}

// round sends one batch: different payments' events side by side, and each payment's in order.
type round struct {
	*relay
	waiting                           [][]history.RelayedItem
	inLanes                           []*delivery // oldest first
	took, failed, unreachable, paused bool
}

func (r *round) send(events []history.RelayedItem) {
	for _, payments := range byPayment(events) {
		if wait := payments[0].Wait; wait > 0 { // New events wait behind one that was put off.
			r.putOff(payments[1:], wait, 0, 0)
		} else {
			r.waiting = append(r.waiting, payments)
		}
	}
	for until := r.now + roundLimit; ; r.awaitLane() {
		for r.now < until && r.mayStart() {
			r.startNext()
		}
		if len(r.inLanes) == 0 {
			return
		}
	}
}

// byPayment groups events, with the payments whose next event has never failed first.
func byPayment(events []history.RelayedItem) (groups [][]history.RelayedItem) {
	place := map[string]int{}
	for _, e := range events {
		if _, seen := place[e.PaymentID]; !seen {
			place[e.PaymentID], groups = len(groups), append(groups, nil)
		}
		groups[place[e.PaymentID]] = append(groups[place[e.PaymentID]], e)
	}
	slices.SortStableFunc(groups, func(a, b []history.RelayedItem) int { return min(a[0].Failures, 1) - min(b[0].Failures, 1) })
	return groups
}

func (r *round) mayStart() bool {
	full := len(r.inLanes) >= relayLanes || r.throttled && len(r.inLanes) >= ThrottledLanes
	return len(r.waiting) > 0 && !full && !r.unreachable && !r.paused
}

func (r *round) startNext() {
	next := r.waiting[0][0]
	d := &delivery{expect(r.actor, r.Requests, history.CallSink, next.PaymentID), r.waiting[0]}
	require(r.actor, next.PaymentID, "the number of the event that is sent", d.Seq, next.Seq)
	require(r.actor, next.PaymentID, "the timeout of a delivery", d.Timeout, PublishWait)
	r.waiting, r.inLanes, r.underWay = r.waiting[1:], append(r.inLanes, d), append(r.underWay, d)
}

// awaitLane waits until a delivery ends, or the oldest gives up its lane. That one is left alone until it must be over.
func (r *round) awaitLane() {
	oldest, first := r.inLanes[0], r.firstDone()
	r.sleepUntil(max(r.now, min(first.To, oldest.From+laneWait)))
	if first.To <= r.now {
		r.settle(first)
		return
	}
	r.inLanes = r.inLanes[1:]
	r.putOff(oldest.events, PublishWait+time.Second, 0, 0)
}

func (r *round) settle(d *delivery) {
	isIt := func(other *delivery) bool { return other == d }
	hadLane := slices.ContainsFunc(r.inLanes, isIt)
	r.inLanes, r.underWay = slices.DeleteFunc(r.inLanes, isIt), slices.DeleteFunc(r.underWay, isIt)
	if d.Outcome != "" {
		r.fail(d)
		return
	}
	r.count("outbox_publishes_total", "result=delivered")
	r.delivered = append(r.delivered, deferral{RelayedItem: history.RelayedItem{PaymentID: d.PaymentID, Seq: d.Seq}})
	r.took, r.throttled = true, false
	if rest := d.events[1:]; !hadLane {
		r.putOff(rest, 0, 0, 0)
	} else if len(rest) > 0 {
		r.waiting = append(r.waiting, rest)
	}
}

// fail puts off the one payment's events, and does what else the sink's answer asks for.
func (r *round) fail(d *delivery) {
	r.count("outbox_publishes_total", "result=failed")
	if r.failed = true; d.Outcome == history.NotSent {
		r.unreachable = true
		return
	}
	asked, backoff := min(d.RetryAfter, time.Hour), min(LongestBackoff, FirstBackoff<<min(d.events[0].Failures+1, 10))
	soonest := max(asked, backoff/2)
	r.putOff(d.events, soonest, max(asked, backoff)-soonest, 1)
	var pause time.Duration
	switch d.Status {
	case http.StatusGone:
		pause = GonePause
	case http.StatusTooManyRequests:
		pause, r.throttled = max(asked, time.Second), true
	case http.StatusServiceUnavailable:
		pause = asked
	case http.StatusBadGateway, http.StatusGatewayTimeout:
		r.throttled = true
	}
	if pause > 0 {
		r.paused, r.yield, r.pause = true, true, max(r.pause, pause)
	}
}

// conclude reports whether another round follows at once. A relay whose sink takes nothing rests and yields its lease.
func (r *round) conclude(asked *history.RelayRound) (more bool) {
	moreFresh := asked.Full || len(r.waiting) > 0
	lastChance := max(r.lastWell, r.restEnds)
	switch {
	case r.paused:
		return false
	case r.unreachable:
		r.rest = min(max(2*r.rest, time.Second), longestRest)
	case r.took || !r.failed:
		r.rest, r.lastWell = 0, r.now
		return moreFresh || r.took && slices.ContainsFunc(asked.Events, func(e history.RelayedItem) bool { return e.Failures > 0 })
	case moreFresh && lastChance > 0 && r.now-lastChance < RelayLease: // The events behind many refused ones get their turn.
		return true
	default:
		r.rest = time.Second
	}
	r.restEnds, r.yield = r.now+r.rest, true
	return false
}
