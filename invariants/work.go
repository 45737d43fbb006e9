package invariants

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// This file finds stretches in which a payment had work to do, and nothing stood in the way of that.

// armedFor is how long after a claim its call may leave, beyond the call's own timeout.
const armedFor = 1100 * time.Millisecond

// obstacles are the periods in which other payments' troubles, or the database's, may hold work up.
type obstacles struct {
	ledger spans // Claims fail or are slow, or an item may be leased to a worker that is gone.
	busy   spans // Every permit of an instance may be in use.
	// queues are by operation: calls of it were under way, so work that needs it may wait its turn.
	// The first is over all accounts, and the second leaves out the account with most calls while that had most permits.
	queues  map[string]*[2]spans
	hottest string
	// These are by operation: its breaker may be open; a 429 may have paused it.
	breakers, pauses map[string]bans
}

// workersCalls visits the wallet calls that workers made for a payment.
func (c *caseFile) workersCalls(yield func(*history.Entry) bool) {
	for _, entry := range c.entries {
		tills := entry.ReceivedAt <= c.DecidedAt+slack || entry.Op == history.OpHold || entry.Op == history.OpDebit && c.Mode != "HOLD_CAPTURE" && !c.stoodIn()
		if entry.Op != history.OpExpire && !tills && !yield(entry) {
			return
		}
	}
}

// unanswered reports whether a call told its sender nothing about the money.
func unanswered(entry *history.Entry) bool {
	return entry.Unclear || entry.Result == "UNAVAILABLE" || entry.Result == "RATE_LIMITED" || entry.Result == "INVALID_REQUEST"
}

func refused(entry *history.Entry) bool {
	return !slices.Contains([]string{history.Applied, history.Repeated, history.Found, history.NotFound}, entry.Result) && !unanswered(entry)
}

func (e *evidence) lease() time.Duration { return max(e.more.ClaimLease, time.Second+e.more.AsyncCall) }

func (e *evidence) obstacleIndex() *obstacles {
	if e.obstacles != nil {
		return e.obstacles
	}
	o := &obstacles{breakers: map[string]bans{}, pauses: map[string]bans{}, ledger: e.ledgerObstacles()}
	var inFlight spans
	failures, pauses := map[string][]ban{}, map[string][]ban{}
	failed := func(c *caseFile, op string, from, to history.Time) {
		failures[op] = append(failures[op], ban{history.Window{From: from, To: to + e.Settings.BreakerOpenMax}, c.Account})
	}
	for i := range e.cases {
		c := &e.cases[i]
		for call := range c.workersCalls {
			over := e.gaveUpAt(call, e.more.AsyncCall)
			inFlight.add(call.ReceivedAt-e.allowance(), over+e.allowance())
			if _, asked := e.askedPause(call); call.Result == "RATE_LIMITED" && !call.Unclear {
				pauses[call.Op] = append(pauses[call.Op], ban{history.Window{From: call.At, To: over + min(asked, time.Minute)}, c.Account})
			} else if call.Unclear || call.Result == "UNAVAILABLE" {
				failed(c, call.Op, call.ReceivedAt, over)
			}
		}
		for _, hit := range c.hits {
			if hit.Sale == 0 && hit.Call == history.CallCommit { // A worker keeps its permit while it renews its lease.
				inFlight = append(inFlight, hit.Window)
			}
			if hit.Sale == 0 && slices.Contains(fault.WalletCalls, hit.Call) && !e.Faults[hit.Fault].Forever {
				inFlight = append(inFlight, hit.Window)
				failed(c, hit.Call, hit.From, hit.To)
			}
		}
	}
	for _, op := range fault.WalletCalls {
		if len(failures[op]) < e.more.BreakerMinCalls {
			failures[op] = nil
		}
		o.breakers[op], o.pauses[op] = newBans(failures[op], atRest).sharedOnceBanned(), newBans(pauses[op], 0)
	}
	o.busy = inFlight.crowded(e.more.AsyncPermits)
	e.findQueues(o)
	e.obstacles = o
	return o
}

func (e *evidence) ledgerObstacles() (s spans) {
	s = slices.Clone(e.disturbed(0, history.CallClaim, history.CallOverdue))
	if r := &e.Recovery; r.Happened() { // Resuming arms all open work.
		s.add(r.From, r.ServingAt+armedFor+e.more.AsyncCall+e.Settings.SettleWindow)
	}
	for _, hit := range slices.Concat(e.hitsOn[history.CallClaim], e.hitsOn[history.CallAny]) {
		w, f := e.reach(hit), e.Faults[hit.Fault]
		if f.Forever {
			w = history.Window{From: f.From, To: f.From + history.Patience}
		}
		switch {
		case hit.Call == history.CallAny && !e.exact() && f.Kind.Can(fault.CutsOffWallet):
			s.add(w.From, w.To+max(e.lease(), e.Settings.BreakerOpenMax)+e.more.BackoffMax+e.more.ReviveEvery)
		case hit.Error == history.Unconfirmed || hit.Delay > time.Second || hit.Call == history.CallAny && hit.Delay == 0:
			s.add(w.From, w.To+hit.Delay+e.lease())
		}
	}
	return s.merged()
}

// needs lists the wallet calls that a payment's work in a state cannot do without.
func (c *caseFile) needs(state string) (ops []string) {
	wasRefused := slices.ContainsFunc(c.entries, func(entry *history.Entry) bool { return refused(entry) || entry.Result == "INVALID_REQUEST" })
	switch state {
	case "HELD", "CAPTURING":
		ops = []string{history.OpCapture}
	case "STANDIN_APPROVED":
		ops = []string{history.OpDebit}
	case "STANDIN_UNRECOVERED", "CAPTURE_FAILED": // a collection, or an audit
		if wasRefused = true; c.collection != nil {
			ops = []string{history.OpDebit, history.OpCapture}
		}
	case "REVERSAL_PENDING":
		if c.moved(history.OpHold) != nil {
			ops = append(ops, history.OpRelease)
		}
		if c.moved(history.OpDebit, history.OpCapture) != nil {
			ops = append(ops, history.OpCredit)
		}
		wasRefused = wasRefused || c.Reason != "" || c.postedLater() // The ledger may not know what was taken.
	default: // an audit
		wasRefused = true
	}
	if wasRefused {
		ops = append(ops, history.OpLookup)
	}
	return ops
}

// ownObstacles are the periods in which a payment waited for its own calls, for a lease, or to become quiet.
// setbacks are the moments of its attempts that settled nothing, in order.
func (e *evidence) ownObstacles(c *caseFile) (own spans, setbacks []history.Time, dead history.Time) {
	dead = atRest
	quietAfter := e.Settings.SettleWindow + armedFor + e.more.AsyncCall
	if c.Reason != "" || c.stoodIn() {
		own.add(c.CreatedAt, c.CreatedAt+e.Settings.ServerTotal+e.Settings.SettleWindow)
	}
	if reversal := c.entered("REVERSAL_PENDING"); reversal != nil && c.postedLater() { // A posting may have just been armed.
		own.add(reversal.At, reversal.At+quietAfter)
	}
	for call := range c.workersCalls {
		over := e.gaveUpAt(call, e.more.AsyncCall)
		if c.postedLater() && (refused(call) || call.Op == history.OpLookup) {
			over += quietAfter
		}
		_, asked := e.askedPause(call)
		own.add(call.ReceivedAt, over+asked)
		if unanswered(call) || refused(call) {
			setbacks = append(setbacks, call.ReceivedAt)
		}
		if refused(call) || call.Result == "INVALID_REQUEST" {
			dead = min(dead, call.ReceivedAt)
		}
	}
	for _, hit := range c.hits {
		switch {
		case hit.Sale != 0 && hit.Call == history.CallCommit: // Its wake-up may be lost, and the poll is waited for anyway.
		case hit.Sale != 0 || !slices.Contains(fault.AllCalls, hit.Call):
		case slices.Contains(fault.WalletCalls, hit.Call):
			own, setbacks = append(own, hit.Window), append(setbacks, hit.From)
		default:
			own.add(hit.From, hit.To+hit.Delay+e.lease())
		}
	}
	slices.Sort(setbacks)
	if len(setbacks) >= e.more.MaxAttempts {
		dead = min(dead, setbacks[e.more.MaxAttempts-1])
	}
	return own.merged(), setbacks, dead
}

// idleSince finds a stretch of a payment's time in a state that nothing explains, and returns its start.
// grace is added to the service's own waits, and extra are further obstacles.
func (e *evidence) idleSince(c *caseFile, state string, from, to history.Time, grace time.Duration, extra ...spans) (history.Time, bool) {
	base := grace + 2*e.more.PollEvery + e.more.BackoffBase + e.allowance() + 500*time.Millisecond
	if to-from <= base {
		return 0, false
	}
	own, setbacks, dead := e.ownObstacles(c)
	patience := func(since history.Time) time.Duration {
		attempts, _ := slices.BinarySearch(setbacks, since+1)
		wait := min(e.more.BackoffMax, e.more.BackoffBase<<min(attempts, 20))
		if since >= dead {
			wait = max(wait, e.more.ReviveEvery) + min(e.more.ReviveEvery, e.more.SweepEvery)
		}
		// A capture is tried ever more often as its hold runs out.
		if state == "HELD" && e.Detailed && e.promisedExpiry(c) > since {
			wait = min(wait, (e.promisedExpiry(c)-since)/4+e.more.AsyncCall+e.more.SweepEvery)
		}
		return base + wait
	}
	o := e.obstacleIndex()
	all := append([]spans{own, o.ledger}, extra...)
	for _, op := range c.needs(state) {
		all = append(all, o.breakers[op].all, o.breakers[op].byAccount[c.Account], o.pauses[op].all, o.pauses[op].byAccount[c.Account])
	}
	return firstGap(from, to, patience, all...)
}

// promisedExpiry is the latest that the wallet can have said a payment's hold would last.
func (e *evidence) promisedExpiry(c *caseFile) history.Time {
	if expiry := c.moved(history.OpExpire); expiry != nil && !e.endedEarly(expiry) {
		return expiry.At
	}
	return c.DecidedAt + e.Settings.HoldTTL
}

// endedEarly reports whether a fault made a hold expire before the time that the wallet had given.
func (e *evidence) endedEarly(expiry *history.Entry) bool {
	return slices.ContainsFunc(e.Faults, func(f history.Fault) bool {
		return f.Fired > 0 && f.Kind.Can(fault.EndsHolds) && f.Overlaps(expiry.At-slack, expiry.At+slack)
	})
}
