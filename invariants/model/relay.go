package model

import (
	"cmp"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// relay is the state that an instance's event relay keeps from one turn to the next.
type relay struct {
	*actor
	underWay []*delivery

	// The ledger has not been told these yet.
	delivered, deferred []deferral
	yield               bool
	pause               time.Duration

	throttled bool
	rest      time.Duration
	// restEnds is when the latest rest is over, and lastWell when a round last gave no reason for one. Zero is never.
	restEnds, lastWell history.Time
}

// deferral is an event that should be put off for Wait, or for up to jitter longer.
type deferral struct {
	history.RelayedItem
	jitter time.Duration
}

// flush sends what is due, until nothing is or the sink takes nothing. Before it sends any more, it records what it has sent.
func (r *relay) flush(a *actor) {
	r.actor = a
	failed := false
	for more := true; more; {
		this := round{relay: r}
		for d := r.firstDone(); d != nil && d.To <= r.now; d = r.firstDone() {
			this.settle(d)
		}
		if recorded := r.record(); !recorded || r.now < r.restEnds {
			failed = failed || this.failed || !recorded
			break
		}
		asked := expect(a, a.Rounds, history.CallUndelivered, "")
		a.sleepUntil(asked.To)
		this.send(asked.Events)
		more = this.conclude(asked)
		failed = !r.record() || failed || this.failed || asked.Outcome != ""
	}
	if failed {
		a.logs(levelWarn, "")
	}
}

// firstDone is the delivery under way that ends first, or nil.
func (r *relay) firstDone() *delivery {
	if len(r.underWay) == 0 {
		return nil
	}
	return slices.MinFunc(r.underWay, func(a, b *delivery) int { return cmp.Compare(a.To, b.To) })
}

// record reports whether the ledger now knows all that has become of the events.
func (r *relay) record() bool {
	if len(r.delivered)+len(r.deferred) == 0 && !r.yield {
		return true
	}
	report := expect(r.actor, r.Reports, history.CallDelivered, "")
	r.requireEvents("delivered", report.Delivered, r.delivered)
	r.requireEvents("put off", report.Deferred, r.deferred)
	require(r.actor, "", "whether the relay yields its lease", report.Yield, r.yield)
	require(r.actor, "", "the pause that the relay records", report.Pause, r.pause)
	r.sleepUntil(report.To)
	if report.Outcome == "" {
		r.delivered, r.deferred, r.yield, r.pause = nil, nil, false, 0
	}
	return report.Outcome == ""
}

func (r *relay) requireEvents(as string, got []history.RelayedItem, want []deferral) {
	for i, d := range want[:min(len(want), len(got))] {
		if late := got[i].Wait - d.Wait; late >= 0 && late <= d.jitter {
			d.Wait = got[i].Wait
		}
		require(r.actor, d.PaymentID, "an event recorded as "+as, got[i], d.RelayedItem)
	}
	require(r.actor, "", "the number of events recorded as "+as, len(got), len(want))
}

// putOff defers a payment's events, in place of any earlier deferral of them. A failure is the first one's alone.
func (r *relay) putOff(events []history.RelayedItem, wait, jitter time.Duration, failures int) {
	for _, e := range events {
		if e == events[0] {
			r.deferred = slices.DeleteFunc(r.deferred, func(d deferral) bool { return d.PaymentID == e.PaymentID && d.Seq >= e.Seq })
		}
		r.deferred = append(r.deferred, deferral{history.RelayedItem{PaymentID: e.PaymentID, Seq: e.Seq, Failures: failures, Wait: wait}, jitter})
		failures = 0
	}
}
