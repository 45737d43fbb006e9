package invariants

import (
	"slices"

	"safeledger/invariants/history"
)

var openStates = []string{"PENDING", "HELD", "CAPTURING", "STANDIN_APPROVED", "REVERSAL_PENDING"}

// mostRedone allows for a repeat after a lost reply, and for one that races it.
const mostRedone = 2

// redone counts the calls that the wallet clearly answered with "done already".
func (c *caseFile) redone() (again int) {
	for _, entry := range c.entries {
		if entry.Result == history.Repeated && !entry.Unclear {
			again++
		}
	}
	return again
}

func comesToRest(e *evidence, f *findings) {
	e.eachInBooks(f, (*caseFile).stored, func(c *caseFile) {
		if e.unfinished(c) {
			return
		}
		if slices.Contains(openStates, c.State) || c.Queue != "" && c.Queue != "audit" {
			f.blame(c, "still %s (queue %q) %s after healing", c.State, c.Queue, e.EndedAt-e.HealedAt)
		} else if again := c.redone(); again > mostRedone && !e.hindered(c, c.CreatedAt, c.ChangedAt) && !e.obstacleIndex().ledger.overlap(c.CreatedAt, c.ChangedAt) {
			e.blameUnlessStarved(f, c, c.CreatedAt, c.ChangedAt, "its work was done again %d times, though the wallet had confirmed it and nothing held the service up", again)
		}
	})
	for i := range e.cases {
		if c := &e.cases[i]; c.asked(history.Reverse, 0) != nil && c.asked(history.Reverse, 202) == nil && c.loss < lostDecision {
			f.blame(c, "its till's reversal was never acknowledged")
		}
	}
	for _, r := range e.Ledger.Reversals {
		if c := e.byID[r.PaymentID]; r.PaymentID != "" && !r.Completed && (c == nil || !e.unfinished(c)) {
			f.blame(c, "its reversal is still PENDING")
		}
	}
	if f.Violated == 0 && !e.neverHealed() && e.EndedAt > e.HealedAt+e.RestBound {
		f.blame(nil, "the system was still busy %s after healing; the bound is %s", e.EndedAt-e.HealedAt, e.RestBound)
	}
}
