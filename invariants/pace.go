package invariants

import (
	"cmp"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func workIsPaced(e *evidence, f *findings) {
	if !e.Detailed {
		return
	}
	e.each(f, func(c *caseFile) bool { return len(c.events) > 1 || c.Queue != "" }, func(c *caseFile) {
		e.checkSweep(c, f)
		for i, event := range c.events {
			until := e.EndedAt
			if i+1 < len(c.events) {
				until = c.events[i+1].At
			}
			if closed := e.commandOn(c, fault.OperatorClose); closed != nil && closed.From >= event.At-slack {
				until = min(until, closed.From)
			}
			if slices.Contains(openStates, event.To) {
				e.requireProgress(c, event.To, event.At, until, f)
			} else if c.closedOnAbsence(event) && !e.closedByOperator(c) {
				e.checkAudits(c, event.At, until, f)
			}
		}
		if e.exact() {
			e.checkRests(c, f)
			e.checkWakeUp(c, f)
		}
	})
}

func (e *evidence) requireProgress(c *caseFile, state string, from, to history.Time, f *findings) {
	if to-from < time.Second {
		return
	}
	waits, grace := e.waitsForPermit(c, state, from, to)
	if !e.exact() {
		grace = reconnecting
	}
	if since, idle := e.idleSince(c, state, from, to, grace, waits...); idle {
		e.blameUnlessStarved(f, c, since-e.lease(), to, "it was %s, and from %s its work waited with nothing in its way", state, since.Round(time.Millisecond))
	}
}

// checkWakeUp requires a capture or a refund to start at once, and not at the next poll, until the first fault begins.
func (e *evidence) checkWakeUp(c *caseFile, f *findings) {
	for i, event := range c.events {
		due := event.To == "HELD" || event.Type == "PaymentReversalRequested"
		by := event.At + 8*e.allowance()
		if !due || i+1 == len(c.events) || c.events[i+1].At <= by {
			continue
		}
		if !slices.ContainsFunc(e.Faults, func(f history.Fault) bool { return f.From <= by }) && !e.obstacleIndex().busy.overlap(event.At, by) {
			f.blame(c, "it became %s at %s, and no worker was woken", event.To, event.At.Round(time.Millisecond))
		}
	}
}

// checkSweep requires a payment whose request has died to be declined soon after it is stale.
func (e *evidence) checkSweep(c *caseFile, f *findings) {
	stale, decided := c.CreatedAt+e.Settings.ServerTotal+e.more.StaleAfter, c.DecidedAt
	if c.State == "PENDING" {
		decided = e.EndedAt
	}
	if decided < stale {
		return
	}
	var own spans
	for _, hit := range c.hits {
		own = append(own, hit.Window)
	}
	patience := func(history.Time) time.Duration { return e.more.SweepEvery + e.allowance() + time.Second }
	if since, idle := firstGap(stale, decided, patience, own.merged(), e.obstacleIndex().ledger, e.disturbed(0, history.CallCommit)); idle {
		e.blameUnlessStarved(f, c, since, decided, "it was left PENDING until %s, long after its request had died", decided.Round(time.Millisecond))
	}
}

// closedOnAbsence reports whether an event closed the payment because the wallet showed nothing.
func (c *caseFile) closedOnAbsence(event history.Event) bool {
	taken := c.taken()
	return (event.To == "REVERSED" || event.To == "STANDIN_UNRECOVERED") && (taken == nil || taken.At > event.At)
}

// checkAudits requires a look at the wallet at each time of the schedule, and none in between.
func (e *evidence) checkAudits(c *caseFile, closed, until history.Time, f *findings) {
	var looks []history.Time // that the wallet answered
	for call := range c.workersCalls {
		if call.Op == history.OpLookup && call.ReceivedAt > closed && call.ReceivedAt <= until && !unanswered(call) {
			looks = append(looks, call.ReceivedAt)
		}
	}
	slices.Sort(looks)
	for _, after := range e.Settings.AuditAfter {
		next, _ := slices.BinarySearch(looks, closed+after-slack)
		looked := until
		if next < len(looks) {
			looked = looks[next]
		}
		e.requireProgress(c, "due for an audit", closed+after, looked, f)
	}
	due, _ := slices.BinarySearch(e.Settings.AuditAfter, until-closed+slack)
	if len(looks) > due && e.exact() && !e.hindered(c, c.CreatedAt, until) && !e.obstacleIndex().ledger.overlap(c.CreatedAt, until) && len(e.Commands) == 0 && c.asked(history.Reverse, 0) == nil {
		f.blame(c, "audited %d times, where the schedule has %d", len(looks), due)
	}
}

// checkRests requires a worker to leave the wallet alone for as long as it has asked, and after it has refused a refund.
func (e *evidence) checkRests(c *caseFile, f *findings) {
	var last *history.Entry
	failures := 0
	for _, call := range slices.SortedFunc(c.workersCalls, func(a, b *history.Entry) int { return cmp.Compare(a.ReceivedAt, b.ReceivedAt) }) {
		if last != nil && last.Op == call.Op {
			rest, _ := e.askedPause(last)
			switch {
			case last.Unclear || last.Result != "RATE_LIMITED":
				rest = 0
			case last.Op == history.OpCapture: // Its hold may be running out.
				rest = min(rest, e.more.BackoffBase)
			}
			if last.Op == history.OpCredit && (!last.Unclear && refused(last) || failures >= e.more.MaxAttempts && last.Result != "RATE_LIMITED") {
				rest = e.more.ReviveEvery
			}
			if gap := call.ReceivedAt - last.ReceivedAt; gap < rest-slack && e.undisturbed(c, last.ReceivedAt, call.ReceivedAt) {
				f.blame(c, "its %s was tried again %s after %s; the wait should have been %s", call.Op, gap.Round(time.Millisecond), last.Result, rest)
			}
		}
		if call.Op == history.OpCredit && unanswered(call) && call.Result != "RATE_LIMITED" && e.undisturbed(c, c.CreatedAt, call.At) {
			failures++
		}
		if call.Op != history.OpLookup || last == nil || last.Op == history.OpLookup {
			last = call
		}
	}
}

// undisturbed reports whether nothing but the wallet's answers can have decided when a payment's work ran during a span.
func (e *evidence) undisturbed(c *caseFile, from, to history.Time) bool {
	return !e.hindered(c, c.CreatedAt, to) && !e.obstacleIndex().ledger.overlap(c.CreatedAt, to) && e.commandOn(c, fault.OperatorRedrive) == nil &&
		(from == c.CreatedAt || len(c.statesDuring(from-e.more.AsyncCall-e.allowance(), to)) == 1)
}
