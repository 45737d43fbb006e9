package invariants

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// This file works out, from the journal, the hits and the settings alone, when a breaker had the right to be
// open. It errs toward the service wherever the order or the outcome of calls is in doubt.

// fewAccounts is the most accounts whose trouble must not be taken for everybody's.
const fewAccounts = 3

// gate is the tills' calls of one operation from one instance.
type gate struct {
	calls    []tillCall
	inFlight spans
	asking   []request // the instance's requests, whether or not they made a call
	episodes []episode
	// A pause may have been on in pauses, and surely was in surePauses.
	pauses, surePauses bans
	sent               []tillCall // the calls that surely went through this gate, whatever they counted as
}

type gateKey struct {
	instance  int
	operation string
}

// tillCall is a debit or hold that a till waited for.
type tillCall struct {
	history.Window // from its sending until it was surely over
	*caseFile
	bad    bool   // It may have counted as failed or slow. Otherwise it surely counted as good.
	surely string // "failed" or "slow", if it surely counted so
}

// counts is when a call is taken to count: as early as can be if it may be bad.
func (c tillCall) counts() history.Time {
	if c.bad {
		return c.From
	}
	return c.To
}

// episode is a period in which a breaker may not have been closed.
type episode struct {
	history.Window
	resting   spans                   // when it may have been open, and not half-open
	suspects  map[string]history.Time // since when each account may have been turned away
	everybody history.Time            // since when all accounts may have been
}

// bans are the periods in which calls may be held back, for an account or for all.
type bans struct {
	byAccount map[string]spans
	all       spans
}

// ban is a reason to hold back an account's calls.
type ban struct {
	history.Window
	account string
}

// newBans extends a ban to everybody if more than a few accounts had one within a time before it.
func newBans(list []ban, memory time.Duration) bans {
	slices.SortFunc(list, func(a, b ban) int { return cmp.Compare(a.From, b.From) })
	b := bans{byAccount: map[string]spans{}}
	var latest []ban // of the last few accounts
	for _, next := range list {
		b.byAccount[next.account] = append(b.byAccount[next.account], next.Window)
		latest = append(slices.DeleteFunc(latest, func(other ban) bool { return other.account == next.account }), next)
		if latest = latest[max(0, len(latest)-fewAccounts-1):]; len(latest) > fewAccounts && next.From-latest[0].To <= memory {
			b.all = append(b.all, next.Window)
		}
	}
	for account, s := range b.byAccount {
		b.byAccount[account] = s.merged()
	}
	b.all = b.all.merged()
	return b
}

// sharedOnceBanned gives each account every later ban too. A breaker turns all its suspects away for as long as any of them fails.
func (b bans) sharedOnceBanned() bans {
	every := spans(slices.Concat(slices.Collect(maps.Values(b.byAccount))...)).merged()
	for account, own := range b.byAccount {
		b.byAccount[account] = every[sort.Search(len(every), func(i int) bool { return every[i].To >= own[0].From }):]
	}
	return b
}

func (b bans) cover(account string, from, to history.Time) bool {
	return b.all.overlap(from, to) || b.byAccount[account].overlap(from, to)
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
	pauses, surePauses := map[gateKey][]ban{}, map[gateKey][]ban{}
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
			take := c.tillsTake()
			if take == nil {
				continue
			}
			key := gateKey{x.Instance, take.Op}
			if g := e.gates[key]; g != nil && x == c.firstAnswer() {
				g.sent = append(g.sent, tillCall{Window: history.Window{From: take.ReceivedAt}, caseFile: c})
			}
			least, most := e.askedPause(take)
			if take.Result == "RATE_LIMITED" && most > time.Second {
				began := take.At + e.timeLost(c, x, atRest) + e.allowance()
				pauses[key] = append(pauses[key], ban{history.Window{From: take.At, To: began + min(most, time.Minute)}, c.Account})
			}
			if take.Result == "RATE_LIMITED" && least > time.Second && !take.Unclear && x == c.firstAnswer() && len(take.Faults) == 1 {
				surePauses[key] = append(surePauses[key], ban{history.Window{From: take.At + e.allowance(), To: take.At + min(least, time.Minute)}, c.Account})
			}
		}
	}
	for key, g := range e.gates {
		slices.SortStableFunc(g.calls, func(a, b tillCall) int { return cmp.Compare(a.counts(), b.counts()) })
		g.asking, g.pauses = e.loadIndex().byInstance[key.instance], newBans(pauses[key], 0)
		g.surePauses = newBans(surePauses[key], 0)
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
	for hit := range e.wideHits(x.Instance, c.CreatedAt, c.DecidedAt, fault.CutsOffWallet) {
		if e.exact() && !e.kindOf(hit).Can(fault.FreezesSender) {
			continue // The hits on single calls say more.
		}
		for _, operation := range c.takeOperations() {
			over := min(e.reach(hit).To, x.DoneAt) + e.more.DecisionCall
			if e.kindOf(hit).Can(fault.FreezesSender) {
				over = hit.To + e.more.DecisionCall
			}
			add(operation, tillCall{Window: history.Window{From: c.CreatedAt, To: over}, caseFile: c, bad: true})
		}
		return
	}
	for hit := range c.tillsHits(x.Instance, x.SentAt, atRest) {
		if hit.Call == history.OpDebit || hit.Call == history.OpHold {
			add(hit.Call, tillCall{Window: hit.Window, caseFile: c, bad: true, surely: surelyFailed(hit.Error == history.Refused && x == c.firstAnswer())})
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
	if x == c.firstAnswer() && e.timeout(c, x, take.ReceivedAt+e.allowance(), atRest) > e.more.DecisionCall {
		// A garbled reply can read as a mismatch, which is an answer.
		garbled := e.struckBy(take, func(f history.Fault) bool { return f.Kind == fault.WalletGarbledReply })
		call.surely = surelyFailed(!garbled && take.Result != "RATE_LIMITED" && (take.Unclear || take.Result == "UNAVAILABLE"))
		if !take.Unclear && call.surely == "" && take.At-take.ReceivedAt > e.Settings.BreakerSlowCall {
			call.surely = "slow"
		}
	}
	if impatient || turnedDown || !call.bad && x != c.firstAnswer() {
		call.caseFile = nil
	}
	add(take.Op, call)
}

func surelyFailed(failed bool) string {
	if failed {
		return "failed"
	}
	return ""
}

// findEpisodes follows a gate's calls in order.
func (e *evidence) findEpisodes(g *gate) {
	var (
		current       *episode
		failing       = map[string]history.Time{} // accounts whose latest call may have been bad, and when that was surely over
		rest          time.Duration
		doubled, over history.Time // when the rest last grew, and when all bad calls so far were surely over
		goodRun       int
	)
	for i, call := range g.calls {
		if !call.bad {
			if call.From > failing[call.Account] {
				delete(failing, call.Account)
			}
			if call.From > over+e.allowance() {
				goodRun++
			}
			if current != nil && goodRun >= e.more.BreakerProbes {
				current.To, current = call.To+e.allowance(), nil
			}
			continue
		}
		failing[call.Account], over, goodRun = call.To, max(over, call.To), 0
		switch {
		case current == nil && !e.mayTrip(g.calls[:i+1]):
			continue
		case current == nil:
			g.episodes = append(g.episodes, episode{Window: history.Window{From: call.From - e.allowance(), To: atRest}, suspects: map[string]history.Time{}, everybody: atRest})
			current, rest, doubled = &g.episodes[len(g.episodes)-1], e.more.BreakerOpen, call.From
			for account := range failing {
				current.suspects[account] = current.From
			}
		case call.From >= doubled+e.more.BreakerOpen-e.allowance():
			rest, doubled = min(2*rest, e.Settings.BreakerOpenMax), call.From
		}
		current.resting.add(call.From-e.allowance(), over+rest+e.allowance())
		if _, known := current.suspects[call.Account]; !known {
			current.suspects[call.Account] = call.From
		}
		if len(failing) > fewAccounts {
			current.everybody = min(current.everybody, call.From)
		}
	}
	for i := range g.episodes {
		g.episodes[i].resting = g.episodes[i].resting.merged()
	}
}

// mayTrip reports whether enough of the latest calls may have been bad, wherever the breaker's window began.
func (e *evidence) mayTrip(calls []tillCall) bool {
	bad := 0
	for n := 1; n <= min(len(calls), e.more.BreakerWindow); n++ {
		if calls[len(calls)-n].bad {
			bad++
		}
		if 100*bad >= e.more.BreakerPercent*max(n, e.more.BreakerMinCalls) {
			return true
		}
	}
	return false
}

// mayTurnAway reports whether a breaker had the right to refuse an account's call at some moment of a span.
func (e *evidence) mayTurnAway(g *gate, account string, from, to history.Time) bool {
	return slices.ContainsFunc(g.episodes, func(ep episode) bool {
		since, suspect := ep.suspects[account]
		suspect = suspect && since <= to
		if !ep.Overlaps(from, to) || !suspect && ep.everybody > to {
			return false
		}
		// While half-open, it refuses a call if others are probing, or a suspect's if other accounts could probe instead.
		return ep.resting.overlap(from, to) || g.inFlight.overlap(from, to) ||
			suspect && ep.everybody <= to && slices.ContainsFunc(e.inHand(g.asking, from-e.more.BreakerOpen, to), func(r request) bool { return r.account != account })
	})
}
