package model

import (
	"slices"
	"time"

	"safeledger/invariants/history"
)

// claimWait is how long a claim may take and still leave its calls their whole timeout.
const claimWait = time.Second

// lanes are the kinds of work, each with the wallet call that it cannot finish without.
var lanes = [...]struct{ name, needs string }{
	captureLane: {"capture", history.OpCapture}, postLane: {"post", history.OpDebit}, resolveLane: {"resolve", history.OpLookup},
	releaseLane: {"release", history.OpRelease}, creditLane: {"credit", history.OpCredit}, auditLane: {"audit", history.OpLookup},
}

const (
	captureLane = iota
	postLane
	resolveLane
	releaseLane
	creditLane
	auditLane
)

func laneOf(item *history.Item) int {
	switch {
	case item.Queue == "audit":
		return auditLane
	case item.State == "CAPTURING":
		return captureLane
	case item.State == "STANDIN_APPROVED" || unpaid(item.State):
		return postLane
	case !item.Known:
		return resolveLane
	case item.OnHold && !item.WasCaptured:
		return releaseLane
	}
	return creditLane
}

// workers is the state of an instance's follow-up work.
type workers struct {
	wantsPermit, wantsWork *actor // the claimer, while it waits for that
	woken                  bool

	inHand       []*job
	started      int
	lastTurn     [len(lanes)]int
	skipsAgain   [len(lanes)]history.Time // Until then a lane is not searched for other accounts' work.
	confirmAfter history.Time
}

func (a *actor) wakeWorkers() {
	if w := &a.workers; w.wantsWork != nil {
		w.wantsWork.wakeAt(a.now)
		w.wantsWork = nil
	} else {
		w.woken = true
	}
}

// claimWork claims whenever a permit is free, and sleeps only when nothing can be claimed.
func (a *actor) claimWork() {
	for w := &a.workers; ; w.wantsPermit, w.wantsWork = nil, nil {
		if len(w.inHand) == a.AsyncPermits {
			w.wantsPermit = a
			a.sleepUntil(history.Never)
			continue
		}
		switch more := a.claim(min(a.AsyncPermits-len(w.inHand), a.ClaimBatch)); {
		case more:
		case w.woken:
			w.woken = false
		default:
			w.wantsWork = a
			a.sleepUntil(a.now + a.PollEvery)
		}
	}
}

// lease always covers the claim itself and one call.
func (m *instance) lease() time.Duration { return max(m.ClaimLease, claimWait+m.AsyncCall) }

// claim starts up to free items, and reports whether more may be due.
func (a *actor) claim(free int) (more bool) {
	plan := a.plan(free)
	if len(plan) == 0 {
		return false
	}
	c := expect(a, a.Claims, history.CallClaim, "")
	if c.Limit != free || !slices.EqualFunc(c.Lanes, plan, sameLane) {
		a.depart("", "a claim asks for %d items of %v, and by the rules for %d of %v", c.Limit, c.Lanes, free, plan)
	}
	require(a, "", "a claim's lease", c.Lease, a.lease())
	require(a, "", "the time until a claim is quiet", c.QuietAfter, claimWait+a.AsyncCall+a.DeadlineReserve+a.SettleWindow)
	a.sleepUntil(c.To)
	a.count("ledger_call_seconds", "op=claim")
	if c.Outcome != "" {
		a.logs(levelWarn, "")
		return false
	}
	var got [len(lanes)]int
	for i := range c.Items {
		a.sleepUntil(c.Items[i].At)
		got[a.startJob(c, c.Items[i])]++
	}
	a.sleepUntil(c.Over)
	more = len(c.Items) == free
	for _, asked := range plan {
		switch exhausted := got[asked.lane] < min(asked.limit, free); {
		case exhausted && len(asked.skip) > 0: // Only the skipped accounts have work, so for a while they may have every permit.
			if a.now >= a.workers.skipsAgain[asked.lane] {
				a.workers.skipsAgain[asked.lane], more = a.now+200*time.Millisecond, true
			}
		case exhausted && asked.lane == captureLane: // Other instances have taken the holds that this one placed.
			a.router.added = min(a.router.added, 0)
		}
		free -= got[asked.lane]
	}
	return more
}

// share is what a claim should ask for of one lane.
type share struct {
	lane, limit int
	skip        []string
}

func sameLane(got history.Lane, want share) bool {
	accounts := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	return got.Name == lanes[want.lane].name && got.Limit == want.limit &&
		(len(got.Skip)+len(want.skip) == 0 || slices.Equal(accounts(got.Skip), accounts(want.skip)))
}

// plan leaves out the lanes whose call would be turned away, and the accounts that are in trouble or hold half of the permits.
// The lane with least of its share comes first, and then the one that has waited longest.
func (m *instance) plan(free int) []share {
	w, plan := &m.workers, make([]share, 0, len(lanes))
	var crowding []string
	var running [len(lanes)]int
	held := map[string]int{}
	for _, j := range w.inHand {
		running[j.lane]++
		if held[j.Account]++; 2*held[j.Account] >= m.AsyncPermits {
			crowding = append(crowding, j.Account)
		}
	}
	for lane := range lanes {
		room, skips := m.gates[gateName{workersPool, lanes[lane].needs}].room(free), m.now >= w.skipsAgain[lane]
		switch {
		case room.calls == 0:
		case skips:
			plan = append(plan, share{lane, room.calls, slices.Concat(room.barred, room.suspects, crowding)})
		case len(room.barred) == 0 || len(room.suspects) > 0: // One account's pause must not keep another from probing the breaker.
			plan = append(plan, share{lane, room.calls, room.barred})
		}
	}
	// Captures have a deadline, so they get the permits of four lanes, and every other turn.
	rank := func(lane int) []int {
		if lane != captureLane {
			return []int{4 * running[lane], w.lastTurn[lane]}
		} else if w.lastTurn[lane] < w.started {
			return []int{running[lane], -1}
		}
		return []int{running[lane], w.lastTurn[lane]}
	}
	slices.SortStableFunc(plan, func(a, b share) int { return slices.Compare(rank(a.lane), rank(b.lane)) })
	return plan
}

// startJob gives an item a permit until its calls are over, and returns its lane.
func (m *instance) startJob(c *history.Claim, item history.Item) (lane int) {
	w, j := &m.workers, &job{Item: item, lane: laneOf(&item), claimedAt: c.From, leasedAt: c.From}
	w.started++
	w.inHand, w.lastTurn[j.lane] = append(w.inHand, j), w.started
	m.start(m.now, func(a *actor) {
		j.actor = a
		result := j.do()
		w.inHand = slices.DeleteFunc(w.inHand, func(other *job) bool { return other == j })
		if w.wantsPermit != nil {
			w.wantsPermit.wakeAt(a.now)
		}
		alarming := j.drifted || j.State == "CAPTURING" && result.State == "CAPTURE_FAILED"
		if a.commitWork(j.PaymentID, result, alarming) && result.State == "CAPTURED" {
			m.router.captured++
			m.router.added--
		}
	})
	return j.lane
}
