package invariants

import (
	"hash/crc32"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// switchLag is how long an instance may act on switches that have changed.
const switchLag = 5 * time.Second

func killSwitch(e *evidence, f *findings) {
	if !slices.ContainsFunc(e.Ledger.Switches, func(s history.SwitchChange) bool { return s.HoldPercent > 0 }) &&
		!slices.ContainsFunc(e.cases, func(c caseFile) bool { return c.Mode == "HOLD_CAPTURE" }) {
		return
	}
	e.each(f, (*caseFile).stored, func(c *caseFile) {
		if c.Mode != "HOLD_CAPTURE" && c.moved(history.OpHold) == nil {
			return
		}
		if c.State == "HELD" || c.State == "CAPTURING" {
			f.blame(c, "its hold never ended")
		}
		cohort := int(crc32.ChecksumIEEE([]byte(c.Account)) % 100)
		allowed := slices.ContainsFunc(e.switchesDuring(c.sale.PlannedAt-switchLag, c.CreatedAt), func(s history.SwitchChange) bool {
			return !s.KillSwitch && cohort < s.HoldPercent
		})
		if !allowed {
			f.blame(c, "routed to holds, though for over 5 s the switches had sent account %s to direct debit", c.Account)
		}
	})
}

// switchesDuring lists the settings that were in force at some moment of a span.
func (e *evidence) switchesDuring(from, to history.Time) []history.SwitchChange {
	changes := e.Ledger.Switches
	for len(changes) > 1 && changes[1].At < from {
		changes = changes[1:]
	}
	for len(changes) > 0 && changes[len(changes)-1].At > to {
		changes = changes[:len(changes)-1]
	}
	return changes
}
