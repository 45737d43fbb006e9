package invariants

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/model"
)

// switchLag is how long an instance may act on switches that have changed.
const switchLag = 5 * time.Second

func killSwitch(e *evidence, f *findings) {
	if !slices.ContainsFunc(e.Ledger.Switches, func(s history.SwitchChange) bool { return s.HoldPercent > 0 }) &&
		!slices.ContainsFunc(e.cases, func(c caseFile) bool { return c.Mode == "HOLD_CAPTURE" }) {
		return
	}
	e.each(f, (*caseFile).stored, func(c *caseFile) {
		onHolds := func(s history.SwitchChange) bool { return !s.KillSwitch && model.Cohort(c.Account) < s.HoldPercent }
		if c.Mode == "DIRECT_DEBIT" && !c.tombstone() && e.exact() && !c.anyDecider(func(c *caseFile, x *history.Exchange) bool {
			known := e.switchesKnown(x.Instance, x.SentAt, c.CreatedAt)
			return slices.ContainsFunc(known, func(s history.SwitchChange) bool { return !onHolds(s) }) || e.holdsAtRisk(c, x)
		}) {
			f.blame(c, "went to direct debit, though the switches put account %s on holds and nothing threatened a hold", c.Account)
		}
		if c.Mode != "HOLD_CAPTURE" && c.moved(history.OpHold) == nil {
			return
		}
		if (c.State == "HELD" || c.State == "CAPTURING") && !e.unfinished(c) {
			f.blame(c, "its hold never ended")
		}
		if !slices.ContainsFunc(e.switchesDuring(c.sale.PlannedAt-switchLag, c.CreatedAt), onHolds) {
			f.blame(c, "routed to holds, though for over 5 s the switches had sent account %s to direct debit", c.Account)
		}
	})
}

// switchesKnown lists the settings that an instance may have gone by during a span. It reads them
// regularly, so they are older only if faults hit its readings. An instance that has none goes by the defaults.
func (e *evidence) switchesKnown(instance int, from, to history.Time) []history.SwitchChange {
	if e.disturbed(instance, history.CallSync).overlap(from-e.more.SwitchesEvery-e.allowance(), to) {
		return []history.SwitchChange{{}}
	}
	from -= e.more.SwitchesEvery + 2*e.allowance()
	known := e.switchesDuring(from, to)
	if len(known) == 0 || known[0].At > max(from, -slack) {
		return append(slices.Clip(known), history.SwitchChange{})
	}
	return known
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
