package invariants

import (
	"fmt"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

// overrun is how far past a deadline an answer may come: the trip there and back, and the commit.
const overrun = 50 * time.Millisecond

func deadlineSLI(e *evidence, f *findings) {
	inTime := 0
	var firstLate *caseFile
	e.each(f, func(c *caseFile) bool { return c.sale != noSale }, func(c *caseFile) {
		if c.answer != nil && c.answer.DoneAt-c.sale.PlannedAt <= history.Patience {
			inTime++
		} else if firstLate == nil {
			firstLate = c
		}
		for i := range c.sale.Exchanges {
			x := &c.sale.Exchanges[i]
			if problem := e.tooSlow(c, x); problem != "" {
				e.blameUnlessStarved(f, c, x.SentAt, x.DoneAt, "%s", problem)
			}
		}
	})
	if f.Examined == 0 || f.Verdict == verdict.Inconclusive {
		return
	}
	objective := e.Expect.DeadlineSLI
	f.Note = fmt.Sprintf("%.2f%% decided within 3 s", 100*float64(inTime)/float64(f.Examined))
	if objective == 0 {
		return
	}
	f.Note += fmt.Sprintf("; the objective is %.2f%%", 100*objective)
	if e.generatorLagged() {
		f.doubt("%s; but the load generator itself lagged", f.Note)
	} else if float64(inTime) < objective*float64(f.Examined)-1e-9 {
		e.blameUnlessStarved(f, firstLate, 0, e.lastSale()+history.Patience, "%s", f.Note)
	}
}

// tooSlow says why a request took longer than its causes allow, if it did.
func (e *evidence) tooSlow(c *caseFile, x *history.Exchange) string {
	took := x.DoneAt - x.SentAt
	if took <= e.allowance() || !e.Detailed || e.isExternal() || x.Form == "stalled-body" {
		return ""
	}
	longest := e.Settings.ServerTotal + commitGrace + max(e.allowance(), 150*time.Millisecond)
	if took > longest && !e.instanceAway(x) {
		return fmt.Sprintf("a live and reachable instance left a %s request unanswered for %s", x.Kind, took.Round(time.Millisecond))
	}
	// Only virtual time is free of noise at a finer scale.
	if !e.exact() || x.Code == 0 && e.instanceAway(x) {
		return ""
	}
	inLedger := e.timeLost(c, x, x.DoneAt, ledgerCalls...)
	if budget := e.budget(c, x); x == c.firstAnswer() && took > budget+inLedger+overrun {
		return fmt.Sprintf("the answer took %s, though the deadline was %s and faults held the service up for %s", took, budget, inLedger)
	}
	elsewhere := e.timeLost(c, x, x.DoneAt, history.CallFraud, history.CallNotify, history.OpDebit, history.OpHold, history.OpLookup)
	for _, entry := range c.entries {
		if x.Kind == history.Pay && entry.ReceivedAt >= x.SentAt && entry.ReceivedAt <= x.DoneAt {
			elsewhere += e.gaveUpAt(entry, e.tillsLimit(entry)) - entry.ReceivedAt
		}
	}
	fewestPermits := min(e.Settings.DecisionPermits, e.Settings.FraudPermits, e.more.NotifyPermits, e.more.MaxInFlight)
	if took > inLedger+elsewhere+e.allowance() && e.requestsInHand(x) <= fewestPermits {
		return fmt.Sprintf("a %s request took %s, and faults and the wallet account for only %s of that", x.Kind, took, inLedger+elsewhere)
	}
	return ""
}

// tillsLimit is the timeout of a wallet call that a till waits for.
func (e *evidence) tillsLimit(entry *history.Entry) time.Duration {
	if entry.Op == history.OpLookup {
		return e.more.LookupCall
	}
	return e.more.DecisionCall
}

// instanceAway reports whether a fault stopped a request's instance, froze it or cut it off from the tills.
func (e *evidence) instanceAway(x *history.Exchange) bool {
	for hit := range e.wideHits(x.Instance, x.SentAt, x.DoneAt, fault.Hinders) {
		if e.kindOf(hit).Target() == fault.Instance {
			return true
		}
	}
	return false
}
