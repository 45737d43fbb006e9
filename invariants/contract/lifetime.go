package contract

import (
	"fmt"
	"net/http"
	"time"
)

const (
	// clockSlack allows for the wallet's clock running a little fast.
	clockSlack = 50 * time.Millisecond
	// maxSkew is how far the wallet's clock may be from ours before an expiresAt counts as wrong.
	maxSkew = 2 * time.Minute
)

// placement is a hold that a trial has placed, with the span in which it must expire. The span
// is on our own clock, so that clock skew cannot look like a breach.
type placement struct {
	exchange
	earliest, latest time.Time
}

// notePlacements records the holds that the exchanges placed.
func (t *trial) notePlacements(latest []exchange) {
	for _, x := range latest {
		if x.op != hold || !x.isAnswer() || x.got.status != http.StatusCreated || x.account != t.no {
			continue
		}
		life := x.ttl
		// A wallet may grant less than was asked, if it says so and still grants what the service asks.
		if granted := x.expiresAt.Sub(x.answered); x.ttl > t.HoldTTL && granted < x.ttl-maxSkew {
			life = max(granted, t.HoldTTL)
		}
		earliest := x.since.Add(life - clockSlack)
		if life != x.ttl {
			earliest = earliest.Add(-min(maxSkew, life-t.HoldTTL))
		}
		if x.expiresAt.Nanosecond() == 0 { // A wallet that counts in whole seconds may have rounded down.
			earliest = earliest.Add(-time.Second)
		}
		switch p := t.placed[x.reference]; {
		case p == nil:
			t.placed[x.reference] = &placement{x, earliest, x.answered.Add(life + t.ExpiryGrace)}
		case p.stage == x.stage && earliest.Before(p.earliest):
			p.earliest = earliest
		}
	}
}

// checkExpiresAt judges the expiresAt of a live hold, which the service believes.
func (t *trial) checkExpiresAt(x exchange) *breach {
	p := t.placed[x.reference]
	if p == nil || x.got.state != held || x.got.id != p.got.id {
		return nil
	}
	granted, needed := x.expiresAt.Sub(p.since), min(p.ttl, t.HoldTTL)
	// The service alerts on a hold that is a tenth short of its TTL.
	short := granted < needed-needed/10-time.Second && (p.ttl >= t.HoldTTL || granted < needed-maxSkew)
	switch {
	case x.expiresAt.Sub(p.expiresAt).Abs() > time.Second:
		return t.certain(x, "H2", fmt.Sprintf("a hold's expiresAt was %s, and is now %s", p.expiresAt.Format(time.RFC3339), x.expiresAt.Format(time.RFC3339)))
	case short:
		return t.certain(x, "H4", fmt.Sprintf("a hold asked for %s has an expiresAt %s ahead; if the wallet grants no more, "+
			"run the service and this check with a lower --hold-ttl", p.ttl, granted.Round(time.Second)))
	case x.expiresAt.Sub(p.answered) > p.ttl+t.ExpiryGrace+maxSkew:
		return t.certain(x, "H4", fmt.Sprintf("a hold asked for %s has an expiresAt %s ahead", p.ttl, granted.Round(time.Second)))
	}
	return nil
}

// anyHoldDue reports whether one of the trial's holds may have expired since the checkpoint.
func (t *trial) anyHoldDue() bool {
	for reference, p := range t.placed {
		if h, known := t.checkpoint.fact(hold, reference); (!known || h.state == held) && !time.Now().Before(p.earliest) {
			return true
		}
	}
	return false
}
