package invariants

import (
	"fmt"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// closure is the first event that closed the payment in a way that absence can justify.
func (c *caseFile) closure() *history.Event { return c.entered("REVERSED", "STANDIN_UNRECOVERED") }

// drifted reports, from the journal and not from the service's own word, whether
// a debit or hold took effect after the payment was closed on its absence.
func (c *caseFile) drifted() bool {
	closed, taken := c.closure(), c.taken()
	if c.collection != nil { // Only a reversal closes it for good.
		closed, taken = c.entered("REVERSED"), c.moved(history.OpDebit)
	}
	if closed == nil || taken == nil {
		return false
	}
	if taken.At > closed.At || closed.To == "STANDIN_UNRECOVERED" {
		return true
	}
	// It may have landed between the last look and the commit.
	if undone := c.moved(history.OpCredit, history.OpRelease); undone != nil && undone.At <= closed.At+slack {
		return false
	}
	seen := slices.ContainsFunc(c.entries, func(entry *history.Entry) bool {
		return entry.Result == history.Found && !entry.Unclear && entry.At <= closed.At+slack
	})
	return !seen && c.journalled(history.NotFound, closed.At)
}

func driftHonest(e *evidence, f *findings) {
	drifts := 0
	e.each(f, func(c *caseFile) bool { return c.closure() != nil || c.Drifted }, func(c *caseFile) {
		reports := 0
		for _, event := range c.events {
			if event.Type == driftEvent {
				reports++
			}
		}
		if c.collection != nil {
			drifts += reports
			e.checkCollectionsDrift(c, reports, f)
			return
		}
		if !c.drifted() {
			if reports > 0 || c.Drifted {
				f.blame(c, "drift was reported, but nothing landed after the payment was closed")
			}
			return
		}
		drifts++
		taken := c.taken()
		audited := len(e.Settings.AuditAfter) > 0 && taken.At < c.closure().At+slices.Max(e.Settings.AuditAfter)
		audited = audited && !e.unfinished(c)
		switch {
		case e.closedByOperator(c): // An operator may close a posting that can still land.
		case !e.delayedByFault(taken):
			e.blameUnlessStarved(f, c, c.CreatedAt, taken.At, "closed on absence too early: its %s landed %s after it was sent, inside the settle window of %s",
				taken.Op, (taken.At - taken.ReceivedAt).Round(time.Millisecond), e.Settings.SettleWindow)
		case reports > 1 || audited && (reports == 0 || !c.Drifted):
			f.blame(c, "its %s landed after it was closed, and drift was published %d times", taken.Op, reports)
		case e.Expect.Drift == "none":
			f.blame(c, "its %s drifted, and the scenario expects no drift", taken.Op)
		}
	})
	if drifts > 0 {
		f.Note = fmt.Sprintf("%d drifted", drifts)
	} else if e.Expect.Drift == "some" {
		f.blame(nil, "the scenario expects drift, and there was none")
	}
}

// delayedByFault reports whether a fault broke the wallet's promise, or held
// the request back in its sender until just before it arrived.
func (e *evidence) delayedByFault(taken *history.Entry) bool {
	if len(taken.Faults) > 0 && taken.At-taken.ReceivedAt > e.Settings.SettleWindow {
		return true
	}
	return slices.ContainsFunc(e.Faults, func(f history.Fault) bool {
		held := f.Kind.Can(fault.FreezesSender) || f.Kind.Can(fault.HoldsBytesBack) && e.World != fault.Sim
		return held && f.Fired > 0 && f.From < taken.ReceivedAt && (taken.ReceivedAt-f.To).Abs() < e.promptly()
	})
}

// promptly is how soon a request that was held back arrives once it is let go.
func (e *evidence) promptly() time.Duration {
	if e.World == "sim" {
		return 10 * time.Millisecond
	}
	return time.Second
}
