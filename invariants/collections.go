package invariants

import (
	"slices"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// collected is the transitions that only an operator's collection leads to, and the types that each may be published as.
var collected = map[[2]string][]string{
	{"STANDIN_UNRECOVERED", "DEBITED"}: {"StandInRecovered", driftEvent},
	{"CAPTURE_FAILED", "CAPTURED"}:     {"PaymentCaptured"},
	{"CAPTURE_FAILED", "DEBITED"}:      {"PaymentCollected", driftEvent},
}

func isUnpaid(state string) bool { return state == "CAPTURE_FAILED" || state == "STANDIN_UNRECOVERED" }

func (e *evidence) fileCollections() {
	for i := range e.Commands {
		command := &e.Commands[i]
		if c := e.byID[command.PaymentID]; c != nil && c.collection == nil && e.commandKind(*command) == fault.OperatorCollect && carriedOut(command) {
			c.collection = command
		}
	}
}

// collectingAt reports whether an operator had asked for a collection by a time.
func (c *caseFile) collectingAt(at history.Time) bool {
	return c.collection != nil && c.collection.From <= at+slack
}

// postedLater reports whether a worker may have sent a debit for the payment.
func (c *caseFile) postedLater() bool { return c.stoodIn() || c.collection != nil }

// typesOf lists what a transition may be published as. It is empty if the transition is not legal.
func (c *caseFile) typesOf(event history.Event) []string {
	edge := [2]string{event.From, event.To}
	if types := collected[edge]; types != nil && c.collectingAt(event.At) {
		return types
	} else if legal[edge] != "" {
		return []string{legal[edge]}
	}
	return nil
}

// replacesHold reports whether a movement is the debit that a collection may make once the hold has expired.
func (c *caseFile) replacesHold(entry *history.Entry) bool {
	expiry := c.moved(history.OpExpire)
	return entry == c.moved(history.OpDebit) && c.collectingAt(entry.ReceivedAt) && expiry != nil && expiry.At <= entry.ReceivedAt+slack
}

// walletIDs lists what the ledger may have as the id of the payment's debit or hold. A collection forgets a hold that has ended.
func (c *caseFile) walletIDs() []string {
	switch debit := c.moved(history.OpDebit); {
	case debit != nil:
		return []string{debit.ID}
	case c.collection != nil && c.moved(history.OpExpire) != nil:
		return []string{idOf(c.taken()), ""}
	}
	return []string{idOf(c.taken())}
}

// checkCollectionsDrift is drift-honest for a payment that was collected. A collection that finds nothing
// publishes no event, so the records do not say when it ended, and only what is certain is required.
func (e *evidence) checkCollectionsDrift(c *caseFile, reports int, f *findings) {
	switch debit := c.moved(history.OpDebit); {
	case reports > 1 || c.Drifted != (reports == 1):
		f.blame(c, "drift was published %d times, and the ledger says that it drifted: %t", reports, c.Drifted)
	case reports == 0 && !c.drifted():
	case debit == nil:
		f.blame(c, "drift was reported, but its collection took nothing")
	case !e.closedByOperator(c) && !e.delayedByFault(debit):
		e.blameUnlessStarved(f, c, c.CreatedAt, debit.At, "its collection was given up too early: its debit landed inside the settle window")
	case e.Expect.Drift == "none":
		f.blame(c, "its debit drifted, and the scenario expects no drift")
	}
}

// checkCollectionsEnd requires a collection that left a payment unpaid to have met the wallet's refusal.
func (e *evidence) checkCollectionsEnd(c *caseFile, f *findings) {
	last := e.commandOn(c, fault.OperatorCollect)
	if closed := e.commandOn(c, fault.OperatorClose); !last.Done || !c.lost() || c.Queue == "work" || c.Queue == "dead" || closed != nil && closed.To >= last.From {
		return
	}
	if !slices.ContainsFunc(c.entries, func(entry *history.Entry) bool {
		return entry.Op == history.OpDebit && entry.At >= last.From-slack && slices.Contains(refusals, entry.Result)
	}) {
		f.blame(c, "its collection ended unpaid, though the wallet never refused it")
	}
}
