package invariants

import (
	"slices"

	"safeledger/invariants/history"
)

const driftEvent = "ReconciliationDriftDetected"

// legal is every published transition, and its event's type.
var legal = map[[2]string]string{
	{"PENDING", "DEBITED"}:                      "PaymentApproved",
	{"PENDING", "HELD"}:                         "PaymentApproved",
	{"PENDING", "STANDIN_APPROVED"}:             "PaymentApproved",
	{"PENDING", "DECLINED"}:                     "PaymentDeclined",
	{"PENDING", "REVERSAL_PENDING"}:             "PaymentDeclined",
	{"HELD", "CAPTURE_FAILED"}:                  "PaymentCaptureFailed",
	{"CAPTURING", "CAPTURE_FAILED"}:             "PaymentCaptureFailed",
	{"CAPTURING", "CAPTURED"}:                   "PaymentCaptured",
	{"STANDIN_APPROVED", "DEBITED"}:             "StandInRecovered",
	{"STANDIN_APPROVED", "STANDIN_UNRECOVERED"}: "StandInUnrecovered",
	{"DEBITED", "REVERSAL_PENDING"}:             "PaymentReversalRequested",
	{"HELD", "REVERSAL_PENDING"}:                "PaymentReversalRequested",
	{"CAPTURING", "REVERSAL_PENDING"}:           "PaymentReversalRequested",
	{"CAPTURED", "REVERSAL_PENDING"}:            "PaymentReversalRequested",
	{"CAPTURE_FAILED", "REVERSAL_PENDING"}:      "PaymentReversalRequested",
	{"STANDIN_APPROVED", "REVERSAL_PENDING"}:    "PaymentReversalRequested",
	{"STANDIN_UNRECOVERED", "REVERSAL_PENDING"}: "PaymentReversalRequested",
	{"REVERSAL_PENDING", "REVERSED"}:            "PaymentReversed",
	{"REVERSED", "REVERSAL_PENDING"}:            driftEvent,
	{"STANDIN_UNRECOVERED", "DEBITED"}:          driftEvent,
	{"REVERSAL_PENDING", "REVERSAL_PENDING"}:    driftEvent, // found while a till's reversal was being worked
}

var publicStatuses = map[string][]string{
	history.Pay:           {"APPROVED", "DECLINED"},
	history.PayChanged:    {"DECLINED"},
	history.PaymentStatus: {"APPROVED", "DECLINED", "REVERSAL_PENDING", "REVERSED"},
	history.Reverse:       {"PENDING", "COMPLETED"},
	history.ReverseStatus: {"PENDING", "COMPLETED"},
}

func ledgerMatchesWallet(e *evidence, f *findings) {
	e.each(f, (*caseFile).stored, func(c *caseFile) {
		if !c.stateFitsJournal() {
			net, held := c.cost(atRest)
			f.blame(c, "the ledger says %s in mode %s, but the journal shows a net of %d (hold live: %t)", c.State, c.Mode, net, held)
		}
		if c.Queue == "" || c.Queue == "audit" { // open work has yet to learn its ids
			if got, want := [2]string{c.WalletID, c.CreditID}, [2]string{idOf(c.taken()), idOf(c.moved(history.OpCredit))}; got != want {
				f.blame(c, "the ledger has the wallet ids %q, and the journal %q", got, want)
			}
		}
		for _, event := range c.events {
			if legal[[2]string{event.From, event.To}] == "" {
				f.blame(c, "%s to %s is not a legal transition", event.From, event.To)
			}
		}
		completed := false
		for i := range c.sale.Exchanges {
			x := &c.sale.Exchanges[i]
			if x.Code/100 == 2 && !slices.Contains(publicStatuses[x.Kind], x.Status) {
				f.blame(c, "a till was shown the status %q", x.Status)
			} else if completed && x.Kind == history.ReverseStatus && x.Status == "PENDING" {
				f.blame(c, "a COMPLETED reversal became PENDING again")
			}
			completed = completed || x.Status == "COMPLETED"
		}
	})
}

func idOf(entry *history.Entry) string {
	if entry == nil {
		return ""
	}
	return entry.ID
}

func (c *caseFile) stateFitsJournal() bool {
	if taken := c.taken(); taken != nil && (taken.Op == history.OpHold) != (c.Mode == "HOLD_CAPTURE") {
		return false
	}
	net, held := c.cost(atRest)
	switch c.State {
	case "DEBITED":
		return c.moved(history.OpDebit) != nil && net == c.Amount
	case "CAPTURED":
		return c.moved(history.OpCapture) != nil && net == c.Amount
	case "DECLINED", "STANDIN_UNRECOVERED":
		return c.taken() == nil
	case "REVERSED", "CAPTURE_FAILED":
		return net == 0 && !held
	default: // open; comes-to-rest objects
		return true
	}
}

func outboxComplete(e *evidence, f *findings) {
	f.Examined = len(e.Ledger.Events)
	for _, event := range e.strayEvents {
		f.blame(nil, "event %d of %s has no payment", event.Seq, event.PaymentID)
	}
	for i := range e.cases {
		if c := &e.cases[i]; c.stored() && !c.tombstone() {
			c.checkEvents(f)
		}
	}
	if !e.Sink {
		return
	}
	reached := make(map[*caseFile]int, len(e.cases))
	for _, d := range e.Deliveries {
		c := e.byID[d.PaymentID]
		switch {
		case c == nil || d.Seq < 1 || d.Seq > len(c.events) || c.events[d.Seq-1].Type != d.Type:
			f.blame(c, "the sink received %s number %d of %s, which the ledger never committed", d.Type, d.Seq, d.PaymentID)
		case d.Seq > reached[c]+1:
			f.blame(c, "the sink received event %d before event %d", d.Seq, reached[c]+1)
			fallthrough
		default:
			reached[c] = max(reached[c], d.Seq)
		}
	}
	for i := range e.cases {
		if c := &e.cases[i]; reached[c] < len(c.events) {
			f.blame(c, "the sink never received event %d, %s", reached[c]+1, c.events[reached[c]].Type)
		}
	}
}

// checkEvents follows the events from PENDING to the payment's state. Only entering CAPTURING is silent.
func (c *caseFile) checkEvents(f *findings) {
	state := "PENDING"
	follows := func(next string) bool { return next == state || state == "HELD" && next == "CAPTURING" }
	for i, event := range c.events {
		if event.Seq != i+1 || !follows(event.From) {
			f.blame(c, "event %d goes from %s, but the %d before it led to %s", event.Seq, event.From, i, state)
		} else if want := legal[[2]string{event.From, event.To}]; want != "" && want != event.Type {
			f.blame(c, "%s to %s was published as %s, not %s", event.From, event.To, event.Type, want)
		}
		state = event.To
	}
	if !follows(c.State) {
		f.blame(c, "the payment is %s, but its events end at %s", c.State, state)
	}
}

var openStates = []string{"PENDING", "HELD", "CAPTURING", "STANDIN_APPROVED", "REVERSAL_PENDING"}

// mostRedone allows for a repeat after a lost reply, and for one that races it.
const mostRedone = 2

// redone counts the calls that the wallet clearly answered with "done already".
func (c *caseFile) redone() (again int) {
	for _, entry := range c.entries {
		if entry.Result == history.Repeated && !entry.Unclear {
			again++
		}
	}
	return again
}

func comesToRest(e *evidence, f *findings) {
	e.each(f, (*caseFile).stored, func(c *caseFile) {
		if slices.Contains(openStates, c.State) || c.Queue != "" && c.Queue != "audit" {
			f.blame(c, "still %s (queue %q) %s after healing", c.State, c.Queue, e.EndedAt-e.HealedAt)
		} else if again := c.redone(); again > mostRedone && !e.hindered(c.CreatedAt, c.ChangedAt) {
			f.blame(c, "its work was done again %d times, though the wallet had confirmed it and nothing held the service up", again)
		}
	})
	for i := range e.cases {
		if c := &e.cases[i]; c.asked(history.Reverse, 0) != nil && c.asked(history.Reverse, 202) == nil {
			f.blame(c, "its till's reversal was never acknowledged")
		}
	}
	for _, r := range e.Ledger.Reversals {
		if r.PaymentID != "" && !r.Completed {
			f.blame(e.byID[r.PaymentID], "its reversal is still PENDING")
		}
	}
	if f.Violated == 0 && e.EndedAt > e.HealedAt+e.RestBound {
		f.blame(nil, "the system was still busy %s after healing; the bound is %s", e.EndedAt-e.HealedAt, e.RestBound)
	}
}
