package invariants

import "slices"

func outboxComplete(e *evidence, f *findings) {
	f.Examined = len(e.Ledger.Events)
	for _, event := range e.strayEvents {
		f.blame(nil, "event %d of %s has no payment", event.Seq, event.PaymentID)
	}
	for i := range e.cases {
		if c := &e.cases[i]; c.stored() && !c.tombstone() {
			f.Examined += c.pruned
			c.checkEvents(f)
		}
	}
	if e.Sink {
		e.checkDeliveries(f)
	}
}

// checkEvents follows the events from PENDING to the payment's state. Only entering CAPTURING is silent.
func (c *caseFile) checkEvents(f *findings) {
	state := "PENDING"
	follows := func(next string) bool { return next == state || state == "HELD" && next == "CAPTURING" }
	for i, event := range c.events {
		if event.Seq != i+1 || !follows(event.From) {
			f.blame(c, "event %d goes from %s, but the %d before it led to %s", event.Seq, event.From, i, state)
		} else if want := c.typesOf(event); want != nil && !slices.Contains(want, event.Type) {
			f.blame(c, "%s to %s was published as %s, not %s", event.From, event.To, event.Type, want[0])
		}
		state = event.To
	}
	if !follows(c.State) {
		f.blame(c, "the payment is %s, but its events end at %s", c.State, state)
	}
}
