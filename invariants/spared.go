package invariants

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// walletSpared requires the service to keep within its permits and its deadlines, and to hold back from a wallet that is failing or has asked for a pause.
func walletSpared(e *evidence, f *findings) {
	// A new process starts with no memory, and may overlap the one that it replaces.
	if !e.exact() || slices.ContainsFunc(e.Faults, func(f history.Fault) bool { return f.Kind.Target() == fault.Instance }) {
		return
	}
	var workers, screenings spans
	tills := make([]spans, e.Instances+1)
	for i := range e.cases {
		c := &e.cases[i]
		if x, take := c.firstAnswer(), c.tillsTake(); x != nil && take != nil && x.Instance <= e.Instances {
			f.Examined++
			if take.At > take.ReceivedAt {
				tills[x.Instance].add(take.ReceivedAt, min(take.At, take.ReceivedAt+e.timeout(c, x, take.ReceivedAt, e.more.DecisionCall)-e.allowance()))
			}
			if late := -e.timeout(c, x, take.ReceivedAt, atRest); late > e.allowance() {
				f.blame(c, "its %s left %s after the till's time for it was up", take.Op, late)
			}
		}
		for call := range c.workersCalls {
			if call.At > call.ReceivedAt && !call.Unclear && (call.Op != history.OpLookup || c.Reason == "") {
				workers.add(call.ReceivedAt, call.At)
			}
		}
	}
	for _, hit := range e.hitsOn[history.CallFraud] {
		if len(e.Faults) == 1 { // Two faults can hit the same call.
			screenings = append(screenings, hit.Window)
		}
	}
	requireWithin := func(calls spans, permits int, what string) {
		calls = slices.DeleteFunc(calls, func(w history.Window) bool { return w.To <= w.From })
		if crowds := calls.crowded(permits + 1); len(crowds) > 0 {
			f.blame(nil, "at %s, more %s were under way than the %d permits allow", crowds[0].From.Round(time.Millisecond), what, permits)
		}
	}
	requireWithin(workers, e.more.AsyncPermits*e.Instances, "workers' calls")
	requireWithin(screenings, e.Settings.FraudPermits*e.Instances, "fraud checks")
	for instance := 1; instance <= e.Instances; instance++ {
		requireWithin(tills[instance], e.Settings.DecisionPermits, "tills' calls")
		for _, operation := range []string{history.OpDebit, history.OpHold} {
			if len(e.Faults) > 0 {
				e.checkBreakerOpens(e.gate(instance, operation), f)
				e.checkPauseKept(e.gate(instance, operation), f)
			}
		}
	}
}

// checkBreakerOpens follows each run of calls that all failed, or were all slow. Once such a run fills the breaker's
// window, only probes may follow it: a few after each rest, and the rests grow.
func (e *evidence) checkBreakerOpens(g *gate, f *findings) {
	var (
		run            int
		opened, sealed history.Time // when the breaker was surely open; when the calls before the run were surely over
		surely         string
		known          map[string]bool
		late           int
	)
	opened = atRest
	for i, call := range g.calls {
		if call.surely == "" || call.surely != surely {
			run, opened, late, known, surely = 0, atRest, 0, map[string]bool{}, call.surely
			for _, earlier := range g.calls[max(0, i-e.Settings.DecisionPermits) : i+1] {
				if i > 0 {
					sealed = max(sealed, earlier.To+e.more.BreakerOpen) // Until then, other accounts' successes keep it closed.
				}
			}
		}
		if call.surely == "" || call.From < sealed-e.more.BreakerOpen {
			continue
		}
		if run++; opened == atRest && run >= max(e.more.BreakerMinCalls, min(e.more.BreakerWindow, i+1)) && call.From >= sealed {
			opened = call.To + e.more.DecisionCall
		}
		// An account's first call may pass a breaker that has opened on a few others.
		if call.From > opened && known[call.Account] {
			if late++; late > (e.more.BreakerProbes+fewAccounts)*e.restsWithin(call.From-opened) {
				f.blame(call.caseFile, "its call was number %d to a wallet whose every call had been %s since the breaker should have opened", late, surely)
				return
			}
		}
		known[call.Account] = true
	}
}

// restsWithin is the most times that a breaker which keeps failing can be half-open within a period.
func (e *evidence) restsWithin(period time.Duration) (rests int) {
	for rest := e.more.BreakerOpen; period >= 0; rest = min(2*rest, e.Settings.BreakerOpenMax) {
		rests, period = rests+1, period-rest
	}
	return rests
}

// checkPauseKept requires that an account's sales are not sent while a 429 has asked for a pause.
func (e *evidence) checkPauseKept(g *gate, f *findings) {
	for _, call := range g.sent {
		if pause, begun := g.surePauses.byAccount[call.Account].latestBefore(call.CreatedAt); begun && call.From < pause.To {
			f.blame(call.caseFile, "sent to the wallet, though that had asked for a pause")
		}
	}
}
