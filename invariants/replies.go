package invariants

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func repliesAreTrue(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return c.sale != noSale }, func(c *caseFile) {
		for i := range c.sale.Exchanges {
			x := &c.sale.Exchanges[i]
			if c.loss == lostChanges && x.SentAt < e.Recovery.From { // The ledger no longer says what was true then.
				continue
			}
			if problem := e.untrue(c, x); problem != "" {
				f.blame(c, "%s", problem)
			} else if problem := e.causeless(c, x); problem != "" {
				e.blameUnlessStarved(f, c, x.SentAt, x.DoneAt, "%s", problem)
			}
		}
	})
}

// untrue says how a reply disagrees with the ledger or with the API's rules, if it does.
func (e *evidence) untrue(c *caseFile, x *history.Exchange) string {
	// In a real world a change bears the time at which its statement began, and is seen only once it has committed.
	from, to := x.SentAt-slack, x.DoneAt+slack
	if e.World != fault.Sim {
		from -= history.Patience
	}
	switch {
	case x.Code == 0 || x.Code == 503:
	case x.Form == "reversal-key-reused" && x.Code == 404 && e.Recovery.Happened() && x.SentAt > e.Recovery.From: // It names another sale's payment, which may be lost.
	case x.Kind == history.Improper:
		return e.wronglyRefused(x)
	case x.Code == 409 && (c.CreatedAt > to || c.State != "PENDING" && c.DecidedAt < from || !c.stored()):
		return "the till was told IN_FLIGHT, while its payment was not being decided"
	case x.Kind == history.PaymentStatus && x.Code == 200:
		if x.ID != c.ID || x.Reason != c.Reason || x.StandIn != (c.Mode == "STAND_IN") ||
			!slices.ContainsFunc(c.statesDuring(from, to), func(state string) bool { return c.publicStatus(state) == x.Status }) {
			return fmt.Sprintf("a status read gave %s, while the payment was %v", x.Body, c.statesDuring(from, to))
		}
		var sale history.Money // Earlier releases leave it out.
		if json.Unmarshal([]byte(x.Body), &sale) == nil && sale != (history.Money{}) && sale != (history.Money{Amount: c.Amount, Currency: c.Currency}) {
			return fmt.Sprintf("a status read gave %s of a sale of %d %s", x.Body, c.Amount, c.Currency)
		}
	case x.Kind == history.Pay && x.Code == 201:
		if x.StandIn != (c.Mode == "STAND_IN") {
			return fmt.Sprintf("the till was told %s of a payment in mode %s", x.Body, c.Mode)
		}
		if !x.Replayed && x.SentAt > c.CreatedAt+slack {
			return "a replay was not marked as one"
		}
	case x.Kind == history.Reverse && x.Code == 202, x.Kind == history.ReverseStatus && x.Code == 200:
		return c.untrueOfReversal(x, x.SentAt-from)
	}
	return ""
}

func isUndone(state string) bool { return state == "REVERSED" || state == "DECLINED" }

func (c *caseFile) untrueOfReversal(x *history.Exchange, commitLag time.Duration) string {
	var sent, acknowledged *history.Exchange
	for i := range c.sale.Exchanges {
		if other := &c.sale.Exchanges[i]; other.Kind == history.Reverse && other.ReversalKey == x.ReversalKey {
			sent = cmp.Or(sent, other)
			if other.Code == 202 && (acknowledged == nil || other.DoneAt < acknowledged.DoneAt) {
				acknowledged = other
			}
		}
	}
	if acknowledged == nil {
		return ""
	}
	states := c.statesDuring(sent.SentAt-commitLag, x.DoneAt+slack)
	switch {
	case x.ID != acknowledged.ID:
		return fmt.Sprintf("one reversal has the ids %s and %s", acknowledged.ID, x.ID)
	case x.Kind == history.Reverse && x.SentAt > acknowledged.DoneAt && !x.Replayed || x == sent && x.Replayed && x == acknowledged:
		return "a reversal's answer was wrongly marked as a replay, or as none"
	case x.Status == "COMPLETED" && !slices.ContainsFunc(states, isUndone):
		return fmt.Sprintf("a reversal was called COMPLETED, while its payment was %v", states)
	case x.Status == "COMPLETED":
	case !slices.Contains(states, "REVERSAL_PENDING"):
		return fmt.Sprintf("a reversal was called PENDING, while its payment was %v", states)
	case x.Kind == history.ReverseStatus && x.SentAt-commitLag > acknowledged.DoneAt+slack &&
		slices.ContainsFunc(c.statesDuring(acknowledged.DoneAt+slack, x.SentAt-commitLag), isUndone):
		return "a reversal was called PENDING after the money was back"
	}
	return ""
}

// statesDuring lists the states that the payment's events show it in at some moment of a span.
func (c *caseFile) statesDuring(from, to history.Time) []string {
	states := []string{"PENDING"}
	if c.tombstone() {
		states[0] = c.State
	}
	for _, event := range c.events {
		if event.At < from {
			states[0] = event.To
		} else if event.At <= to {
			states = append(states, event.To)
		}
	}
	return states
}

// publicStatus is what a till's status read must call a state.
func (c *caseFile) publicStatus(state string) string {
	switch state {
	case "PENDING", "DECLINED", "REVERSAL_PENDING", "REVERSED":
		return state
	}
	return "APPROVED"
}

// causeless says why nothing explains that a request got a 503 or no reply, if nothing does.
func (e *evidence) causeless(c *caseFile, x *history.Exchange) string {
	switch {
	case !e.Detailed:
	case x.Code == 0:
		// A till that waited in vain is the concern of deadline-sli.
		waitedInVain := x.DoneAt >= c.sale.PlannedAt+history.Patience-slack && x.Kind == history.Pay || x.DoneAt-x.SentAt >= history.Patience-e.allowance()
		if !waitedInVain && !e.instanceAway(x) {
			return fmt.Sprintf("a %s request's connection failed, though no fault hit its instance", x.Kind)
		}
	case x.Status == "OVERLOADED":
		if e.requestsInHand(x) <= e.more.MaxInFlight && x.Form != "stalled-body" {
			return fmt.Sprintf("a till was told OVERLOADED by an instance with at most %d requests in hand", e.requestsInHand(x))
		} else if e.crowdedOutByOneScope(c, x) {
			return "a till was told OVERLOADED at once, while one other scope had all of its instance's places"
		}
	case x.Code == 503 && !e.ledgerFailed(c, x, x.DoneAt):
		return fmt.Sprintf("a %s request got %s, though no fault hit its calls to the database hard enough", x.Kind, x.Status)
	}
	return ""
}
