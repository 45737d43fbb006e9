package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"safeledger/invariants/history"
)

// counter names a sum of exposure. An empty account stands for all accounts.
type counter struct{ currency, account string }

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
	// A step is a stand-in beginning to count toward the caps (sign 1), or ceasing to (sign -1).
	type step struct {
		at   history.Time
		sign int
		*caseFile
	}
	var steps []step
	e.each(f, (*caseFile).stoodIn, func(c *caseFile) {
		steps = append(steps, step{c.DecidedAt, 1, c}, step{max(c.freedAt(), c.DecidedAt+1), -1, c})
	})
	if len(steps) == 0 {
		return
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.sign, b.sign)) })
	byAccount := map[string][]*caseFile{}
	for i := range e.cases {
		byAccount[e.cases[i].Account] = append(byAccount[e.cases[i].Account], &e.cases[i])
	}
	amounts, counts := map[counter]int64{}, map[counter]int{}
	for _, s := range steps {
		own, total := s.counters()[0], s.counters()[1]
		amounts[own] += int64(s.sign) * s.Amount
		amounts[total] += int64(s.sign) * s.Amount
		counts[own] += s.sign
		if s.sign < 0 {
			continue
		}
		var limits history.SwitchChange
		if inForce := e.switchesDuring(s.at, s.at); len(inForce) > 0 {
			limits = inForce[len(inForce)-1]
		}
		switch {
		case !limits.StandIn || s.Currency != limits.Currency:
			f.blame(s.caseFile, "stood in while stand-in was off for %s", s.Currency)
		case s.Amount > limits.Floor:
			f.blame(s.caseFile, "stood in for %d, over the floor of %d", s.Amount, limits.Floor)
		case amounts[own] > limits.AccountCap || counts[own] > limits.AccountCount:
			f.blame(s.caseFile, "took its account to %d in %d stand-ins; the caps are %d and %d", amounts[own], counts[own], limits.AccountCap, limits.AccountCount)
		case amounts[total] > limits.GlobalCap:
			f.blame(s.caseFile, "took exposure to %d, over the cap of %d", amounts[total], limits.GlobalCap)
		default:
			if why := e.unqualified(s.caseFile, byAccount[s.Account]); why != "" {
				f.blame(s.caseFile, "stood in %s", why)
			}
		}
	}
}

// endsStanding are the refusals after which an account may not stand in until the wallet approves it again.
var endsStanding = []string{"INSUFFICIENT_FUNDS", "ACCOUNT_BLOCKED", "ACCOUNT_NOT_FOUND"}

func (c *caseFile) unrecoveredThroughout(from, to history.Time) bool {
	for i, event := range c.events {
		if event.To == "STANDIN_UNRECOVERED" && event.At < from {
			return i+1 == len(c.events) || c.events[i+1].At > to
		}
	}
	return false
}

// unqualified says why a sale had no right to stand in, limits aside.
func (e *evidence) unqualified(c *caseFile, sameAccount []*caseFile) string {
	for _, entry := range c.entries {
		if entry.ReceivedAt < c.DecidedAt-slack && (entry.Result != "UNAVAILABLE" || entry.Unclear) {
			return fmt.Sprintf("after a %s that was not certainly unavailable", entry.Op)
		}
	}
	if !e.walletInTrouble(c) {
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
		if other.unrecoveredThroughout(c.CreatedAt, c.DecidedAt) {
			return "for an account that had not paid its stand-in " + other.Key
		}
	}
	if approved < c.DecidedAt-e.Settings.KnownFor || approved < refused {
		return "for an account that the wallet had not lately approved, or had since refused"
	}
	return ""
}
