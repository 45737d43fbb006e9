package payment

import "time"

// Claim is a payment leased to one worker.
type Claim struct {
	Payment
	// WasQuiet says that no earlier call could still land when the claim was
	// made, before the claim armed its own. Only then is absence final.
	WasQuiet bool
}

// Work names the payment's open work for operators and metrics.
func (p *Payment) Work() string {
	switch {
	case p.Queue == NoQueue:
		return ""
	case p.Queue == QueuePending:
		return "DECIDE"
	case p.Queue == QueueAudit:
		return "AUDIT"
	case p.State == Held || p.State == Capturing:
		return "CAPTURE"
	case p.State == StandInApproved:
		return "POST_STANDIN"
	case p.Unpaid():
		return "COLLECT"
	case p.Reason == WalletTimeout:
		return "RESOLVE_UNKNOWN"
	default:
		return "REVERSE"
	}
}

// Lane groups work by the wallet call that it needs, so that work whose call
// is failing or slow holds up no other.
type Lane string

// The lanes.
const (
	LaneCapture Lane = "capture"
	LanePost    Lane = "post"    // debits a stand-in, or collects
	LaneResolve Lane = "resolve" // looks for a debit or hold that the ledger has never seen
	LaneRelease Lane = "release"
	LaneCredit  Lane = "credit"
	LaneAudit   Lane = "audit"
)

// Lanes lists every lane.
var Lanes = []Lane{LaneCapture, LanePost, LaneResolve, LaneRelease, LaneCredit, LaneAudit}

// Lane is that of a payment in the work or audit queue. The SQL function work_lane says the same.
func (p *Payment) Lane() Lane {
	switch {
	case p.Queue == QueueAudit:
		return LaneAudit
	case p.State == Held || p.State == Capturing:
		return LaneCapture
	case p.State == StandInApproved || p.Unpaid():
		return LanePost
	case p.WalletID == "":
		return LaneResolve
	case p.Mode == HoldCapture && !p.WasCaptured:
		return LaneRelease
	default:
		return LaneCredit
	}
}

// Renew keeps the claim for another lease, and stores what its worker has learned so far.
func (claim *Claim) Renew(lease time.Duration) Change {
	c := claim.stay()
	c.Due.After = lease
	return c
}

// HoldLife is that of a payment that was approved on a hold.
func (p *Payment) HoldLife(asked time.Duration) HoldLife {
	return HoldLife{Asked: asked, Granted: p.HoldExpiresAt.Sub(p.DecidedAt)}
}

// Capture books a hold that the wallet shows as captured.
func (p *Payment) Capture() Change { return p.to(Captured) }

// FailCapture books a hold that ended uncaptured. The money is a declared
// loss: a fresh debit would take it without the customer's consent.
func (p *Payment) FailCapture() Change { return p.to(CaptureFailed) }

// Recover books a stand-in, or a collection, whose debit the wallet has shown.
func (p *Payment) Recover(debitID string) Change {
	c := p.to(Debited)
	c.WalletID = debitID
	return c
}

// Undo books a reversal whose debit or hold was found and has been returned.
// creditID is empty for a hold that needed no credit.
func (p *Payment) Undo(creditID string) Change {
	c := p.to(Reversed)
	c.CreditID = creditID
	c.Closures++
	return c
}

// NotFound acts on the wallet showing no debit or hold, for a reversal or for
// a stand-in or a collection whose debit it has refused. Until the payment is quiet, that
// only means "not yet". It is never for a payment whose WalletID is known.
func (claim *Claim) NotFound(refusal string, audits []time.Duration) Change {
	c := claim.stay()
	if claim.WasQuiet {
		if claim.State == StandInApproved {
			c = claim.to(StandInUnrecovered)
		} else if !claim.Unpaid() {
			c = claim.to(Reversed)
			c.Closures++
		}
		c.Absent, c.Audits = true, 0
		c.scheduleAudit(audits)
	} else {
		c.Due = Due{Since: Quiet}
	}
	c.LastError = refusal
	c.NoteRefusal(refusal)
	return c
}

// StillAbsent books an audit that found nothing.
func (p *Payment) StillAbsent(audits []time.Duration) Change {
	c := p.stay()
	c.Audits++
	c.scheduleAudit(audits)
	return c
}

func (c *Change) scheduleAudit(audits []time.Duration) {
	c.enqueue(NoQueue, Due{})
	if int(c.Audits) < len(audits) {
		c.enqueue(QueueAudit, Due{Since: LastChange, After: audits[c.Audits]})
		if c.CollectionAsked { // Its last call may be much later than its last change of state.
			c.Due.Since = Quiet
		}
	}
}

// Drift publishes a debit or hold that turned up after the payment was closed
// on its absence, and starts the repair: booking the recovery of a stand-in,
// or else the ordinary compensator.
func (p *Payment) Drift(walletID string) Change {
	var c Change
	switch p.State {
	case StandInUnrecovered, CaptureFailed:
		c = p.to(Debited)
		c.Event = EventDrift
	case Reversed:
		c = p.to(ReversalPending)
		c.enqueue(QueueWork, Due{})
	default: // an unrecovered stand-in that its till has since reversed
		c = p.stay()
		c.publish(eventOf(p.State, p.State))
	}
	c.WalletID, c.Absent, c.Drifted = walletID, false, true
	return c
}

// Claimed is what a claim does to a payment, besides leasing its work. A held
// payment becomes CAPTURING, and work that is about to take money is armed:
// the payment is not quiet until that call can no longer land.
func (p *Payment) Claimed() (c Change, arms bool) {
	c = p.stay()
	if p.State == Held {
		c.State = Capturing
	}
	return c, c.State == Capturing || c.State == StandInApproved || p.Collecting()
}
