package invariants

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func workIsPaced(e *evidence, f *findings) {
	if !e.Detailed {
		return
	}
	e.each(f, func(c *caseFile) bool { return (len(c.events) > 1 || c.Queue != "") && c.loss != lostChanges }, func(c *caseFile) {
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
			} else if c.closedOnAbsence(event) && !e.closedByOperator(c) && !c.collectingAt(until) { // A collection starts the audits anew.
				e.checkAudits(c, event.At, until, f)
			}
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

// undisturbed reports whether nothing but the wallet's answers can have decided when a payment's work ran during a span.
func (e *evidence) undisturbed(c *caseFile, from, to history.Time) bool {
	return !e.hindered(c, c.CreatedAt, to) && !e.obstacleIndex().ledger.overlap(c.CreatedAt, to) && e.commandOn(c, fault.OperatorRedrive) == nil &&
		(from == c.CreatedAt || len(c.statesDuring(from-e.more.AsyncCall-e.allowance(), to)) == 1)
}
