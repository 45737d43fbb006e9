package invariants

import (
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func holdsEnd(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return c.moved(history.OpHold) != nil }, func(c *caseFile) {
		if _, held := c.cost(atRest); held && !e.unfinished(c) {
			f.blame(c, "its hold is still live at rest")
		}
		if expiry := c.moved(history.OpExpire); expiry != nil && !e.preventedEnding(c, expiry) {
			e.blameUnlessStarved(f, c, c.CreatedAt, expiry.At, "its hold was left to expire, and no fault prevented a capture or release for all that time")
		}
	})
}

// tooShort is a life in which a burst of holds cannot be captured, if the wallet grants it without warning.
const tooShort = 30 * time.Second

// preventedEnding reports whether faults kept a hold from being captured or released until it expired.
// A hold may wait a quarter of its life for a worker. A wallet that is slow and answers prevents nothing more.
func (e *evidence) preventedEnding(c *caseFile, expiry *history.Entry) bool {
	hold := c.moved(history.OpHold)
	if e.endedEarly(expiry) || e.closedByOperator(c) ||
		e.struckBy(hold, func(f history.Fault) bool { return f.Kind == fault.WalletShortHolds && f.Delay < tooShort }) {
		return true
	}
	state := "HELD"
	if len(c.events) == 0 || c.statesDuring(expiry.At, expiry.At)[0] != state {
		state = "REVERSAL_PENDING"
	}
	// However short its life, a hold that met no trouble at all must not expire.
	_, setbacks, _ := e.ownObstacles(c)
	o := e.obstacleIndex()
	if state == "HELD" && len(setbacks)+len(c.hits) == 0 && !o.ledger.overlap(hold.At, expiry.At) &&
		!o.breakers[history.OpCapture].cover(c.Account, hold.At, expiry.At) && !o.pauses[history.OpCapture].cover(c.Account, hold.At, expiry.At) {
		return false
	}
	// Until the ledger has heard of the hold, or while it waits for an audit, no worker can end it.
	var before spans
	before.add(hold.At, c.ChangedAt)
	if len(c.events) > 0 {
		before[0].To = c.events[0].At
	}
	for _, event := range c.events {
		if event.At <= expiry.At {
			before[0].To = event.At
		}
	}
	waits := []spans{before}
	if state != "HELD" || len(setbacks) > 0 { // Routing makes room only for a first attempt at each capture.
		waits = append(waits, o.busy)
	}
	_, idle := e.idleSince(c, state, hold.At, expiry.At, (expiry.At-hold.At)/4, waits...)
	return !idle || c.drifted()
}
