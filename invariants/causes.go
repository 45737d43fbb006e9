package invariants

import (
	"cmp"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func outcomesHaveCause(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool {
		return c.Reason != "" || c.entered("CAPTURE_FAILED", "STANDIN_UNRECOVERED") != nil
	}, func(c *caseFile) {
		switch {
		case c.Reason != "" && !e.explains(c):
			// A starved machine can open a breaker, which then stays open for a while.
			e.blameUnlessStarved(f, c, c.sale.PlannedAt-e.Settings.BreakerOpenMax, c.DecidedAt,
				"declined %s, and neither the journal, the load nor a hit on its calls explains that", c.Reason)
		case e.closedByOperator(c):
		case c.loss == lostChanges && c.moved(history.OpRelease) != nil: // A reversal that was lost had ended its hold.
		case c.entered("CAPTURE_FAILED") != nil && (c.moved(history.OpExpire) == nil || c.moved(history.OpExpire).At > c.entered("CAPTURE_FAILED").At+slack):
			f.blame(c, "booked as CAPTURE_FAILED, though its hold had not expired")
		case c.entered("STANDIN_UNRECOVERED") != nil && !slices.ContainsFunc(refusals, func(code string) bool { return c.journalled(code, atRest) }):
			f.blame(c, "booked as unrecovered, though the wallet never refused it")
		}
	})
	for i := 0; i < len(e.cases) && e.Fraud; i++ {
		if c := &e.cases[i]; history.Fraudulent(c.Amount) && (c.approved() || c.taken() != nil) {
			f.blame(c, "went to the wallet, though the fraud service rejects it")
		}
	}
}

var refusals = []string{"INSUFFICIENT_FUNDS", "ACCOUNT_BLOCKED", "ACCOUNT_NOT_FOUND", "CURRENCY_MISMATCH"}

func (e *evidence) explains(c *caseFile) bool {
	switch c.Reason {
	case "FRAUD_REJECTED":
		return e.Fraud && history.Fraudulent(c.Amount)
	case "REVERSED_BEFORE_AUTH":
		reversal := c.asked(history.Reverse, 0)
		return reversal != nil && reversal.SentAt <= c.DecidedAt+slack
	case "DEADLINE_EXCEEDED":
		return c.anyDecider(e.outOfTime)
	case "FRAUD_UNAVAILABLE":
		return e.Fraud && c.anyDecider(e.fraudFailed)
	case "WALLET_TIMEOUT":
		return c.anyDecider(e.leftInDoubt) || c.anyDecider(e.abandoned)
	case "WALLET_UNAVAILABLE":
		if c.Limit != "" {
			return c.anyDecider(e.walletDown)
		}
		// A sale for which the wallet was down must name the stand-in limit that it missed.
		return c.anyDecider(e.rateLimited) || e.overloaded(c, e.Settings.DecisionPermits)
	case "WALLET_REJECTED":
		return c.journalled("INVALID_REQUEST", c.DecidedAt)
	default:
		return slices.Contains(refusals, c.Reason) && c.journalled(c.Reason, c.DecidedAt)
	}
}

// deciders visits the tills' requests that can have stored the payment. If one got the first answer, it is the only one.
func (c *caseFile) deciders(yield func(*history.Exchange) bool) {
	if first := c.firstAnswer(); first != nil {
		yield(first)
		return
	}
	for i := range c.sale.Exchanges {
		x := &c.sale.Exchanges[i]
		if x.Kind == history.Pay && x.SentAt <= c.CreatedAt+slack && (x.Code == 0 || x.Code == 503) && !yield(x) {
			return
		}
	}
}

// firstAnswer is the exchange that got a decision which was no replay, or nil.
func (c *caseFile) firstAnswer() *history.Exchange {
	for i := range c.sale.Exchanges {
		if x := &c.sale.Exchanges[i]; x.Kind == history.Pay && x.Code == 201 && !x.Replayed {
			return x
		}
	}
	return nil
}

func (c *caseFile) anyDecider(meets func(*caseFile, *history.Exchange) bool) bool {
	for x := range c.deciders {
		if meets(c, x) {
			return true
		}
	}
	return false
}

// budget is how long the service had for a request: the least of its own limit, the till's deadline and what was left of the till's patience.
func (e *evidence) budget(c *caseFile, x *history.Exchange) time.Duration {
	return min(e.Settings.ServerTotal, cmp.Or(c.sale.Deadline, history.Patience), c.sale.PlannedAt+history.Patience-x.SentAt)
}

// timeout is the least time that a call with this limit was given, if it left at a time.
func (e *evidence) timeout(c *caseFile, x *history.Exchange, at history.Time, limit time.Duration) time.Duration {
	return min(limit, x.SentAt+e.budget(c, x)-e.more.DeadlineReserve-at)
}

// outOfTime reports whether hits took all of a request's time before it could call the wallet.
func (e *evidence) outOfTime(c *caseFile, x *history.Exchange) bool {
	lost := e.timeLost(c, x, c.DecidedAt, history.CallScope, history.CallBegin, history.CallFraud)
	if e.Detailed && e.requestsInHand(x) > e.more.MaxInFlight { // It may have waited for admission.
		lost += e.budget(c, x) / 2
	}
	return e.timeout(c, x, x.SentAt+lost, atRest) <= e.allowance()
}

// fraudFailed reports whether the fraud check gave an error, outlasted its timeout, or had no permit.
func (e *evidence) fraudFailed(c *caseFile, x *history.Exchange) bool {
	before := e.timeLost(c, x, c.DecidedAt, history.CallScope, history.CallBegin)
	slow := e.timeLost(c, x, c.DecidedAt, history.CallFraud)
	for hit := range c.tillsHits(x.Instance, x.SentAt, c.DecidedAt) {
		if hit.Call == history.CallFraud && (e.kindOf(hit) != fault.FraudLatency || hit.Delay >= e.more.FraudCall) {
			return true
		}
	}
	return e.timeout(c, x, x.SentAt+before, e.more.FraudCall) <= slow+e.allowance() || e.overloaded(c, e.Settings.FraudPermits) ||
		e.brokenWide(x.Instance, c.CreatedAt, c.DecidedAt, fault.CutsOffNeighbours)
}

// leftInDoubt reports whether neither a sale's debit or hold, nor the lookup after it, can have shown that it was paid.
func (e *evidence) leftInDoubt(c *caseFile, x *history.Exchange) bool {
	if e.brokenWide(x.Instance, c.CreatedAt, c.DecidedAt, fault.CutsOffWallet) || c.failedCall(x, c.DecidedAt, history.OpDebit, history.OpHold) {
		return true
	}
	take := c.tillsCall(history.OpDebit, history.OpHold)
	if take == nil { // On a real network, a call with almost no time left may be given up before it arrives.
		return e.World != fault.Sim && e.timeout(c, x, c.CreatedAt, e.more.DecisionCall) <= e.allowance()
	} else if !e.unheard(c, x, take, e.more.DecisionCall) {
		return false
	}
	lookup := c.tillsCall(history.OpLookup)
	switch {
	case !e.Detailed || c.failedCall(x, c.DecidedAt, history.OpLookup):
		return true
	case lookup == nil:
		// A lookup waits for a permit for less time than a debit can keep one, so even its fair share may not come in time.
		gaveUp := e.gaveUpAt(take, e.more.DecisionCall)
		return e.timeout(c, x, gaveUp, atRest) <= e.allowance() ||
			len(e.inHand(e.loadIndex().byInstance[x.Instance], c.CreatedAt-slack, c.DecidedAt)) > e.Settings.DecisionPermits
	case lookup.Result != history.Found || e.unheard(c, x, lookup, e.more.LookupCall):
		return true
	}
	ended := c.moved(history.OpExpire)
	return ended != nil && ended.At <= lookup.At
}

// unheard reports whether a fault spoilt a till's call, or the wallet took longer over it than the call was given.
func (e *evidence) unheard(c *caseFile, x *history.Exchange, call *history.Entry, limit time.Duration) bool {
	// In a real world, the wallet may not notice that its caller has just left.
	late := call.At-call.ReceivedAt >= e.timeout(c, x, call.ReceivedAt, limit)-e.allowance()
	return e.spoilt(call) || late && (call.Unclear || e.World != fault.Sim)
}

// gaveUpAt is the latest that a wallet call with this limit can have been over for its caller.
func (e *evidence) gaveUpAt(call *history.Entry, limit time.Duration) history.Time {
	if call.Unclear {
		return call.ReceivedAt + limit
	}
	return call.At
}

// tillsCall is the wallet's entry for the call, with one of these operations, that the sale's own request made before the decision.
func (c *caseFile) tillsCall(ops ...string) *history.Entry { return c.tillsCallBy(c.DecidedAt, ops...) }

// tillsTake is the debit or hold of the sale's own request, which goes on if a reversal or the sweeper decides first.
func (c *caseFile) tillsTake() *history.Entry {
	if c.stoodIn() {
		return c.tillsCall(history.OpDebit, history.OpHold)
	}
	return c.tillsCallBy(atRest, history.OpDebit, history.OpHold)
}

func (c *caseFile) tillsCallBy(by history.Time, ops ...string) (first *history.Entry) {
	for _, entry := range c.entries {
		if slices.Contains(ops, entry.Op) && entry.ReceivedAt <= by+slack && (first == nil || entry.ReceivedAt < first.ReceivedAt) {
			first = entry
		}
	}
	return first
}

// abandoned reports whether a request could not store its decision, and the sweeper then waited as long as it must.
func (e *evidence) abandoned(c *caseFile, x *history.Exchange) bool {
	heldUp := e.timeLost(c, x, c.DecidedAt, ledgerCalls...) >= e.more.StaleAfter-e.allowance()
	return (heldUp || e.ledgerFailed(c, x, c.DecidedAt)) && c.DecidedAt >= x.SentAt+e.budget(c, x)+e.more.StaleAfter-e.allowance()
}

// ledgerFailed reports whether hits failed a request's calls to the database, or held the request up for as long as the service waits.
func (e *evidence) ledgerFailed(c *caseFile, x *history.Exchange, until history.Time) bool {
	if c.failedCall(x, until, ledgerCalls...) || e.brokenWide(x.Instance, x.SentAt, until, fault.Hinders) {
		return true
	}
	slow := e.timeLost(c, x, until, ledgerCalls...) >= commitGrace-e.allowance()
	if !e.exact() { // A real store also gives up when it has waited too long for a connection.
		return slow
	}
	return e.timeLost(c, x, until, history.CallScope) >= keyCheckLimit-e.allowance() ||
		slow && until-x.SentAt >= e.Settings.ServerTotal+commitGrace-e.allowance()
}

const (
	keyCheckLimit = time.Second
	// commitGrace is how long past its own limit the service waits for the database.
	commitGrace = 400 * time.Millisecond
)

// walletDown reports whether the wallet was certainly unavailable to a sale, or its breaker had the right to say so.
func (e *evidence) walletDown(c *caseFile, x *history.Exchange) bool {
	if take := c.tillsCall(history.OpDebit, history.OpHold); take != nil {
		return take.Result == "UNAVAILABLE"
	}
	return c.failedCall(x, c.DecidedAt, history.OpDebit, history.OpHold) ||
		!e.exact() && e.brokenWide(x.Instance, c.CreatedAt, c.DecidedAt, fault.CutsOffWallet) ||
		slices.ContainsFunc(e.gatesOf(c, x), func(g *gate) bool {
			// A sale is not routed to holds while their breaker rests, so that can refuse it only by opening meanwhile.
			if c.Mode == "HOLD_CAPTURE" && e.exact() && !g.inFlight.overlap(x.SentAt, c.DecidedAt) && len(e.inHand(g.asking, x.SentAt-e.more.BreakerOpen, c.DecidedAt)) <= 1 {
				return false
			}
			return e.mayTurnAway(g, c.Account, c.CreatedAt, c.DecidedAt)
		})
}

// rateLimited reports whether a sale got a 429, or came while the wallet had asked for a pause.
func (e *evidence) rateLimited(c *caseFile, x *history.Exchange) bool {
	return c.journalled("RATE_LIMITED", c.DecidedAt) ||
		slices.ContainsFunc(e.gatesOf(c, x), func(g *gate) bool { return g.pauses.cover(c.Account, c.CreatedAt, c.DecidedAt) })
}
