package invariants

import (
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func holdsEnd(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool { return c.moved(history.OpHold) != nil }, func(c *caseFile) {
		if _, held := c.cost(atRest); held {
			f.blame(c, "its hold is still live at rest")
		}
		expiry := c.moved(history.OpExpire)
		if expiry == nil {
			return
		}
		if !e.preventedEnding(c, expiry.At) {
			f.blame(c, "its hold was left to expire, and no fault prevented a capture or release")
		}
	})
}

// tooShort is a life in which a burst of holds cannot be captured, if the wallet grants it without warning.
const tooShort = 30 * time.Second

// preventedEnding reports whether a fault kept a hold from being captured or
// released until it expired. A wallet that is slow and answers prevents nothing.
func (e *evidence) preventedEnding(c *caseFile, expiry history.Time) bool {
	hold := c.moved(history.OpHold)
	breakerOpened := hold.ReceivedAt - e.Settings.BreakerOpenMax - aftermath
	cutShort := e.struckBy(hold, func(f history.Fault) bool { return f.Kind == fault.WalletShortHolds && f.Delay < tooShort })
	return cutShort || hold.Unclear || e.faulted(expiry, expiry, fault.EndsHolds) || e.hindered(hold.ReceivedAt, expiry) ||
		e.cutOff(breakerOpened, expiry) || e.troubleIndex().failedEnds.anyBetween(breakerOpened, expiry)
}
