package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/resilience"
)

const (
	// lanes is how many events are sent at once, and throttledLanes how many to a sink that is overloaded.
	lanes, throttledLanes = 32, 8
	// An event that is unanswered after laneWait gives up its lane, so that it holds up no other.
	laneWait = 500 * time.Millisecond
	// publishWait is how long the sink has for one event.
	publishWait = 5 * time.Second
	// maxDeliveries is more than can ever be under way at once.
	maxDeliveries = 2 * lanes * int(publishWait/laneWait)
	// roundLimit is when a round stops starting deliveries, to renew the lease and pick afresh.
	roundLimit = 2 * time.Second
)

// backoff paces the tries of one event.
var backoff = payment.RetryPolicy{Base: time.Second, Max: 30 * time.Second}

// chain is one payment's undelivered events, in order. Only the first may be sent.
type chain []ledger.Notice

// delivery is one try at a chain's first event.
type delivery struct {
	chain
	started time.Time
	err     error
}

// round sends one batch. Only its own goroutine touches it and its Relay.
type round struct {
	*Relay
	waiting []chain
	inLanes []*delivery // oldest first
	taken   int
	failure error
	// unreachable is set when the sink could not be reached, and paused when it has asked for a pause.
	unreachable, paused bool
}

// send delivers different payments' events side by side, and each payment's in order.
func (r *round) send(ctx context.Context, notices []ledger.Notice) {
	for _, c := range chainsOf(notices) {
		if wait := c[0].Wait; wait > 0 { // A new event of this payment has to wait behind one that was put off.
			r.putOff(c[1:], wait, "")
		} else {
			r.waiting = append(r.waiting, c)
		}
	}
	until := time.Now().Add(roundLimit)
	for {
		for ctx.Err() == nil && time.Now().Before(until) && r.mayStart() {
			r.start(ctx)
		}
		if len(r.inLanes) == 0 {
			return
		}
		r.awaitLane()
	}
}

func chainsOf(notices []ledger.Notice) (chains []chain) {
	chainOf := make(map[uuid.UUID]int, len(notices))
	for _, n := range notices {
		at, found := chainOf[n.PaymentID]
		if !found {
			at, chainOf[n.PaymentID], chains = len(chains), len(chains), append(chains, nil)
		}
		chains[at] = append(chains[at], n)
	}
	// Events that have never failed go first.
	slices.SortStableFunc(chains, func(a, b chain) int { return int(min(a[0].Attempts, 1) - min(b[0].Attempts, 1)) })
	return chains
}

func (r *round) mayStart() bool {
	width := lanes
	if r.throttled {
		width = throttledLanes
	}
	return len(r.waiting) > 0 && len(r.inLanes) < width && !r.unreachable && !r.paused
}

func (r *round) start(ctx context.Context) {
	d := &delivery{chain: r.waiting[0], started: time.Now()}
	r.waiting, r.inLanes = r.waiting[1:], append(r.inLanes, d)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, publishWait)
		defer cancel()
		id, event := cloudEvent(&d.chain[0])
		d.err = r.Sink.Publish(ctx, id, event)
		r.finished <- d
	}()
}

// awaitLane returns when a delivery has ended, or the oldest has given up its lane.
func (r *round) awaitLane() {
	oldest := r.inLanes[0]
	left := laneWait - time.Since(oldest.started)
	if left <= 0 && len(r.finished) == 0 {
		// The ledger is told to leave this event alone until its delivery must be over.
		r.inLanes = r.inLanes[1:]
		r.putOff(oldest.chain, publishWait+time.Second, "")
		return
	}
	var laneOver <-chan time.Time
	if len(r.finished) == 0 {
		laneOver = time.After(left)
	}
	select {
	case d := <-r.finished:
		r.settle(d)
	case <-laneOver:
	}
}

// collectLate settles the deliveries that have ended since they gave up their lanes.
func (r *round) collectLate() {
	for len(r.finished) > 0 {
		r.settle(<-r.finished)
	}
}

func (r *round) settle(d *delivery) {
	at := slices.Index(r.inLanes, d)
	if at >= 0 {
		r.inLanes = slices.Delete(r.inLanes, at, at+1)
	}
	if d.err != nil {
		r.fail(d)
		return
	}
	r.Metrics.Relayed.Inc()
	r.Log.Debug("an event counts as delivered", "payment", d.chain[0].PaymentID, "seq", d.chain[0].Seq)
	r.unrecorded.Delivered, r.taken, r.throttled = append(r.unrecorded.Delivered, d.chain[0].Event), r.taken+1, false
	if rest := d.chain[1:]; at < 0 {
		r.putOff(rest, 0, "")
	} else if len(rest) > 0 {
		r.waiting = append(r.waiting, rest)
	}
}

// fail puts off the one payment's events, and does what else the sink has asked for.
func (r *round) fail(d *delivery) {
	if errors.Is(d.err, context.Canceled) { // The instance is stopping.
		return
	}
	r.Metrics.Unrelayed.Inc()
	r.failure = fmt.Errorf("publishing an event: %w", d.err)
	if errors.Is(d.err, resilience.ErrNotSent) {
		r.unreachable = true
		return
	}
	asked, _ := errors.AsType[refusal](d.err)
	half := backoff.Ceiling(int(d.chain[0].Attempts)+1) / 2
	r.putOff(d.chain, max(asked.wait, half+time.Duration(r.Random()%uint64(half))), printable(d.err))
	r.throttled = r.throttled || asked.overloaded
	if asked.pause > 0 {
		r.paused, r.unrecorded.Yield, r.unrecorded.Pause = true, true, max(r.unrecorded.Pause, asked.pause)
	}
}

// putOff defers a chain, in place of any earlier deferral that is still unrecorded. A failure is its first event's alone.
func (r *round) putOff(c chain, wait time.Duration, failure string) {
	if len(c) == 0 {
		return
	}
	deferred := slices.DeleteFunc(r.unrecorded.Deferred, func(d ledger.Deferral) bool { return d.PaymentID == c[0].PaymentID && d.Seq >= c[0].Seq })
	for _, n := range c {
		deferred, failure = append(deferred, ledger.Deferral{Event: n.Event, Wait: wait, Failure: failure}), ""
	}
	r.unrecorded.Deferred = deferred
}

// conclude reports whether another round is to follow at once. A relay whose
// sink takes nothing rests, and lets another instance try meanwhile.
func (r *round) conclude(notices []ledger.Notice) (more bool) {
	moreFresh := len(notices) >= freshBatch || len(r.waiting) > 0
	switch {
	case r.paused:
		return false
	case r.unreachable:
		r.rest = min(max(2*r.rest, restMin), restMax)
	case r.taken > 0 || r.failure == nil:
		r.rest, r.lastWell = 0, time.Now()
		return moreFresh || r.taken > 0 && slices.ContainsFunc(notices, func(n ledger.Notice) bool { return n.Attempts > 0 })
	case moreFresh && min(time.Since(r.lastWell), time.Since(r.notBefore)) < lease: // The events behind many refused ones get their turn.
		return true
	default:
		r.rest = restMin
	}
	r.notBefore, r.unrecorded.Yield = time.Now().Add(r.rest), true
	return false
}

// printable is an error as short text that the ledger can store.
func printable(err error) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.300s", err))
}
