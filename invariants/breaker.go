package invariants

import (
	"slices"
	"time"

	"safeledger/invariants/history"
)

// This file works out, from the journal, the hits and the settings alone, when a breaker had the right to be
// open. It errs toward the service wherever the order or the outcome of calls is in doubt.

// fewAccounts is the most accounts whose trouble must not be taken for everybody's.
const fewAccounts = 3

// episode is a period in which a breaker may not have been closed.
type episode struct {
	history.Window
	resting   spans                   // when it may have been open, and not half-open
	suspects  map[string]history.Time // since when each account may have been turned away
	everybody history.Time            // since when all accounts may have been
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
		if 100*bad >= min(e.more.BreakerFailurePercent, e.more.BreakerSlowPercent)*max(n, e.more.BreakerMinCalls) {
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
