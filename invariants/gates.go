package invariants

import (
	"cmp"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// gate is the tills' calls of one operation from one instance.
type gate struct {
	calls    []tillCall
	inFlight spans
	asking   []request // the instance's requests, whether or not they made a call
	episodes []episode
	pauses   bans // when a 429 may have held its calls back
}

type gateKey struct {
	instance  int
	operation string
}

// tillCall is a debit or hold that a till waited for.
type tillCall struct {
	history.Window // from its sending until it was surely over
	*caseFile
	bad bool // It may have counted as failed or slow. Otherwise it surely counted as good.
}

// counts is when a call is taken to count: as early as can be if it may be bad.
func (c tillCall) counts() history.Time {
	if c.bad {
		return c.From
	}
	return c.To
}

// gatesOf are those through which a request's call had to go. A stand-in may have needed either.
func (e *evidence) gatesOf(c *caseFile, x *history.Exchange) (gates []*gate) {
	for _, operation := range c.takeOperations() {
		gates = append(gates, e.gate(x.Instance, operation))
	}
	return gates
}

func (c *caseFile) takeOperations() []string {
	switch c.Mode {
	case "DIRECT_DEBIT":
		return []string{history.OpDebit}
	case "HOLD_CAPTURE":
		return []string{history.OpHold}
	}
	return []string{history.OpDebit, history.OpHold}
}

func (e *evidence) gate(instance int, operation string) *gate {
	if e.gates == nil {
		e.buildGates()
	}
	return cmp.Or(e.gates[gateKey{instance, operation}], &gate{})
}

func (e *evidence) buildGates() {
	e.gates = map[gateKey]*gate{}
	pauses := map[gateKey][]ban{}
	add := func(key gateKey, call tillCall) {
		if e.gates[key] == nil {
			e.gates[key] = &gate{}
		}
		e.gates[key].calls = append(e.gates[key].calls, call)
	}
	for i := range e.cases {
		c := &e.cases[i]
		for x := range c.deciders {
			e.callsOf(c, x, func(operation string, call tillCall) { add(gateKey{x.Instance, operation}, call) })
			for _, operation := range c.takeOperations() {
				if c.DecidedAt-c.CreatedAt > e.allowance() { // A probe keeps its place while it waits for a permit.
					add(gateKey{x.Instance, operation}, tillCall{Window: history.Window{From: c.CreatedAt, To: min(c.DecidedAt, c.CreatedAt+e.Settings.ServerTotal)}})
				}
			}
			take := c.tillsTake()
			if take == nil {
				continue
			}
			key := gateKey{x.Instance, take.Op}
			_, most := e.askedPause(take)
			if take.Result == "RATE_LIMITED" && most > time.Second {
				began := take.At + e.timeLost(c, x, atRest) + e.allowance()
				pauses[key] = append(pauses[key], ban{history.Window{From: take.At, To: began + min(most, time.Minute)}, c.Account})
			}
		}
	}
	for key, g := range e.gates {
		slices.SortStableFunc(g.calls, func(a, b tillCall) int { return cmp.Compare(a.counts(), b.counts()) })
		g.asking, g.pauses = e.loadIndex().byInstance[key.instance], newBans(pauses[key], 0)
		for _, call := range g.calls {
			g.inFlight.add(call.From-e.allowance(), call.To+e.allowance())
		}
		g.inFlight = g.inFlight.merged()
		g.calls = slices.DeleteFunc(g.calls, func(call tillCall) bool { return call.caseFile == nil })
		e.findEpisodes(g)
	}
}

// callsOf gives add the call, if any, that a request made. One that counts neither way has no case file.
func (e *evidence) callsOf(c *caseFile, x *history.Exchange, add func(operation string, call tillCall)) {
	over := -atRest // when a call that a hit on the whole instance may have failed was surely over
	until := c.DecidedAt
	if take := c.tillsTake(); take != nil { // A reversal may have decided the payment while its call went on.
		until = max(until, e.gaveUpAt(take, e.more.DecisionCall)+e.allowance())
	}
	for hit := range e.wideHits(x.Instance, c.CreatedAt, until, fault.CutsOffWallet) {
		if e.kindOf(hit).Can(fault.FreezesSender) {
			over = max(over, hit.To+e.more.DecisionCall)
		} else if !e.exact() { // In simulation, the hits on single calls say more.
			over = max(over, min(e.reach(hit).To, x.DoneAt)+e.more.DecisionCall)
		}
	}
	if over != -atRest {
		for _, operation := range c.takeOperations() {
			add(operation, tillCall{Window: history.Window{From: c.CreatedAt, To: over}, caseFile: c, bad: true})
		}
		return
	}
	for hit := range c.tillsHits(x.Instance, x.SentAt, atRest) {
		if hit.Call == history.OpDebit || hit.Call == history.OpHold {
			add(hit.Call, tillCall{Window: hit.Window, caseFile: c, bad: true})
			return
		}
	}
	take := c.tillsTake()
	if take == nil {
		return
	}
	call := tillCall{Window: history.Window{From: take.ReceivedAt, To: e.gaveUpAt(take, e.more.DecisionCall)}, caseFile: c}
	slow := take.At-take.ReceivedAt > e.Settings.BreakerSlowCall-e.allowance()
	impatient := take.Unclear && !e.spoilt(take) && e.budget(c, x)-e.more.DeadlineReserve < e.more.DecisionCall
	turnedDown := !take.Unclear && (take.Result == "RATE_LIMITED" || take.Result == "INVALID_REQUEST")
	call.bad = take.Unclear || take.Result == "UNAVAILABLE" || slow
	if impatient || turnedDown || !call.bad && x != c.firstAnswer() {
		call.caseFile = nil
	}
	add(take.Op, call)
}
