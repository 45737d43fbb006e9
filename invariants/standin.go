package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"safeledger/invariants/history"
)

// counter names a sum of exposure. An empty account stands for all accounts.
type counter struct{ currency, account string }

// tally is a counter's value.
type tally struct {
	amount int64
	count  int
}

// counters are the two that a stand-in counts toward: its account's and its currency's.
func (c *caseFile) counters() [2]counter {
	return [2]counter{{c.Currency, c.Account}, {c.Currency, ""}}
}

// freedAt is when a stand-in stopped counting toward the caps, by its events.
func (c *caseFile) freedAt() history.Time {
	if c.Exposure == "WRITTEN_OFF" {
		return c.ReleasedAt
	} else if freed := c.entered("DEBITED", "REVERSED"); freed != nil {
		return freed.At
	}
	return atRest
}

func standInLimits(e *evidence, f *findings) {
	// A step is a stand-in beginning to count toward the caps (sign 1), ceasing to (sign -1), or a sale that missed a limit (sign 0).
	type step struct {
		at   history.Time
		sign int
		*caseFile
	}
	var steps []step
	e.each(f, func(c *caseFile) bool { return c.stoodIn() || c.Limit != "" && c.Limit != "switched-off" }, func(c *caseFile) {
		if c.stoodIn() {
			steps = append(steps, step{c.DecidedAt, 1, c}, step{max(cmp.Or(c.freedBeforeLoss, c.freedAt()), c.DecidedAt+1), -1, c})
		} else {
			steps = append(steps, step{c.DecidedAt, 0, c})
		}
	})
	for i := range e.cases {
		if c := &e.cases[i]; c.Limit == "switched-off" && e.Detailed && !e.missedTruly(c, nil, tally{}, tally{}) {
			e.blameUnlessStarved(f, c, c.CreatedAt-switchLag, c.DecidedAt, "declined because stand-in was off, and it was on")
		}
	}
	if len(steps) == 0 {
		return
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.sign, b.sign)) })
	byAccount := map[string][]*caseFile{}
	for i := range e.cases {
		byAccount[e.cases[i].Account] = append(byAccount[e.cases[i].Account], &e.cases[i])
	}
	sums := map[counter]tally{}
	// nearly is a counter at a step, with all that was added or freed so close to it that the order is in doubt.
	nearly := func(at int, key counter) tally {
		sum := sums[key]
		for _, way := range []int{-1, 1} {
			for i := at + way; i >= 0 && i < len(steps) && (steps[i].at-steps[at].at).Abs() <= e.blur(); i += way {
				if counters := steps[i].counters(); steps[i].sign == way && slices.Contains(counters[:], key) {
					sum = tally{sum.amount + steps[i].Amount, sum.count + 1}
				}
			}
		}
		return sum
	}
	for at, s := range steps {
		for _, key := range s.counters() {
			sums[key] = tally{sums[key].amount + int64(s.sign)*s.Amount, sums[key].count + s.sign}
		}
		if s.sign == 0 && e.Detailed && !e.exposureForgotten(s.at) && !e.missedTruly(s.caseFile, byAccount[s.Account], nearly(at, s.counters()[0]), nearly(at, s.counters()[1])) {
			f.blameAt(s.caseFile, s.DecidedAt, "declined for the stand-in limit %s, which it had not missed", s.Limit)
		}
		if s.sign <= 0 {
			continue
		}
		own, total := sums[s.counters()[0]], sums[s.counters()[1]]
		var limits history.SwitchChange
		if inForce := e.switchesDuring(s.at, s.at); len(inForce) > 0 {
			limits = inForce[len(inForce)-1]
		}
		switch {
		case !limits.StandIn || s.Currency != limits.Currency:
			f.blameAt(s.caseFile, s.DecidedAt, "stood in while stand-in was off for %s", s.Currency)
		case s.Amount > limits.Floor:
			f.blameAt(s.caseFile, s.DecidedAt, "stood in for %d, over the floor of %d", s.Amount, limits.Floor)
		case own.amount > limits.AccountCap || own.count > limits.AccountCount:
			f.blameAt(s.caseFile, s.DecidedAt, "took its account to %d in %d stand-ins; the caps are %d and %d", own.amount, own.count, limits.AccountCap, limits.AccountCount)
		case total.amount > limits.GlobalCap:
			f.blameAt(s.caseFile, s.DecidedAt, "took exposure to %d, over the cap of %d", total.amount, limits.GlobalCap)
		default:
			if why := e.unqualified(s.caseFile, byAccount[s.Account]); why != "" {
				e.blameUnlessStarved(f, s.caseFile, s.CreatedAt-e.Settings.BreakerOpenMax, s.at, "stood in %s", why)
			}
		}
	}
}

// endsStanding are the refusals after which an account may not stand in until the wallet approves it again.
var endsStanding = []string{"INSUFFICIENT_FUNDS", "ACCOUNT_BLOCKED", "ACCOUNT_NOT_FOUND"}

func (c *caseFile) unrecoveredThroughout(from, to history.Time) (since history.Time, unpaid bool) {
	for i, event := range c.events {
		if event.To == "STANDIN_UNRECOVERED" && event.At < from {
			return event.At, i+1 == len(c.events) || c.events[i+1].At > to
		}
	}
	return 0, false
}

// unqualified says why a sale had no right to stand in, limits aside.
func (e *evidence) unqualified(c *caseFile, sameAccount []*caseFile) string {
	for _, entry := range c.entries {
		if entry.ReceivedAt < c.DecidedAt-slack && (entry.Result != "UNAVAILABLE" || entry.Unclear) {
			return fmt.Sprintf("after a %s that was not certainly unavailable", entry.Op)
		}
	}
	if !c.anyDecider(e.walletDown) {
		return "while the wallet was well"
	}
	approved, refused := -atRest, -atRest
	for _, other := range sameAccount {
		if taken := other.taken(); taken != nil && taken.At < c.DecidedAt {
			approved = max(approved, taken.At)
		}
		if slices.Contains(endsStanding, other.Reason) && other.DecidedAt < c.CreatedAt {
			refused = max(refused, other.CreatedAt)
		}
		for call := range other.workersCalls { // A worker's refusal counts once the worker has surely recorded it.
			recorded := call.At + e.more.AsyncCall + e.allowance()
			if e.exact() && slices.Contains(endsStanding, call.Result) && !call.Unclear && recorded < c.CreatedAt && e.undisturbed(other, call.At, recorded) {
				refused = max(refused, call.At)
			}
		}
		if since, unpaid := other.unrecoveredThroughout(c.CreatedAt, c.DecidedAt); unpaid && other.loss == lostNothing && !e.forgiven(c, since-slack, c.DecidedAt) {
			return "for an account that had not paid its stand-in " + other.Key
		}
	}
	if approved < c.DecidedAt-e.Settings.KnownFor || approved < refused {
		return "for an account that the wallet had not lately approved, or had since refused"
	}
	return ""
}
