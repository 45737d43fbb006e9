package invariants

import (
	"maps"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// times are moments in order.
type times []history.Time

func (t times) upTo(at history.Time) int {
	n, _ := slices.BinarySearch(t, at+1)
	return n
}

func (t times) anyBetween(from, to history.Time) bool { return t.upTo(to) > t.upTo(from-1) }

// tillCalls indexes the debits, or the holds, that tills waited for, by when they reached the wallet.
type tillCalls struct {
	all, troubled times
	pauses        times                   // 429s that asked for more than a second
	firstTrouble  map[string]history.Time // by account
	secondAccount history.Time            // when a second account was first in trouble
}

// troubles indexes the journal by time.
type troubles struct {
	tills      map[string]*tillCalls // by operation
	failedEnds times                 // captures, releases and lookups that the wallet did not answer, or turned away
}

func (e *evidence) troubleIndex() *troubles {
	if e.troubles != nil {
		return e.troubles
	}
	x := &troubles{tills: map[string]*tillCalls{}}
	for _, op := range []string{history.OpDebit, history.OpHold} {
		x.tills[op] = &tillCalls{firstTrouble: map[string]history.Time{}, secondAccount: atRest}
	}
	for i := range e.cases {
		c := &e.cases[i]
		for _, entry := range c.entries {
			posting := c.stoodIn() && entry.ReceivedAt > c.DecidedAt
			if calls := x.tills[entry.Op]; calls != nil && !posting {
				calls.add(e, c, entry)
			} else if entry.Op != history.OpCredit && !posting && unanswered(entry) {
				x.failedEnds = append(x.failedEnds, entry.ReceivedAt)
			}
		}
	}
	slices.Sort(x.failedEnds)
	for _, calls := range x.tills {
		slices.Sort(calls.all)
		slices.Sort(calls.troubled)
		slices.Sort(calls.pauses)
		if firsts := slices.Sorted(maps.Values(calls.firstTrouble)); len(firsts) > 1 {
			calls.secondAccount = firsts[1]
		}
	}
	e.troubles = x
	return x
}

func (t *tillCalls) add(e *evidence, c *caseFile, entry *history.Entry) {
	t.all = append(t.all, entry.ReceivedAt)
	if e.troubled(c, entry) {
		t.troubled = append(t.troubled, entry.ReceivedAt)
		if first, seen := t.firstTrouble[c.Account]; !seen || entry.ReceivedAt < first {
			t.firstTrouble[c.Account] = entry.ReceivedAt
		}
	}
	if e.struckBy(entry, func(f history.Fault) bool { return f.Kind == fault.WalletRateLimit && f.Delay > time.Second }) {
		t.pauses = append(t.pauses, entry.At)
	}
}

// unanswered reports whether a call told its sender nothing about the money.
func unanswered(entry *history.Entry) bool {
	return entry.Unclear || slices.Contains([]string{"UNAVAILABLE", "RATE_LIMITED", "INVALID_REQUEST"}, entry.Result)
}

// struckBy reports whether one of the faults that struck a call meets a condition.
func (e *evidence) struckBy(entry *history.Entry, meets func(history.Fault) bool) bool {
	return slices.ContainsFunc(entry.Faults, func(i int) bool { return i >= 0 && i < len(e.Faults) && meets(e.Faults[i]) })
}

// troubled reports whether a till's call failed or was slow through the wallet's doing.
// One that only its impatient till cut short did not, and nor did a 400 or a 429.
func (e *evidence) troubled(c *caseFile, entry *history.Entry) bool {
	const travel = 5 * time.Millisecond
	if entry.Result == "UNAVAILABLE" || entry.At-entry.ReceivedAt > e.Settings.BreakerSlowCall-travel {
		return true
	}
	merelyLate := !e.struckBy(entry, func(f history.Fault) bool { return f.Kind != fault.WalletLatency })
	return entry.Unclear && (!merelyLate || c.sale.Deadline == 0)
}

// cutOff reports whether something kept calls from reaching the wallet during a span.
func (e *evidence) cutOff(from, to history.Time) bool {
	return e.stalled(from, to) || e.faulted(from, to, fault.CutsOffWallet)
}

// callsOfItsKind are the tills' calls like the one that a sale needed. A stand-in may have needed either kind.
func (e *evidence) callsOfItsKind(c *caseFile) []*tillCalls {
	x := e.troubleIndex()
	switch c.Mode {
	case "DIRECT_DEBIT":
		return []*tillCalls{x.tills[history.OpDebit]}
	case "HOLD_CAPTURE":
		return []*tillCalls{x.tills[history.OpHold]}
	}
	return []*tillCalls{x.tills[history.OpDebit], x.tills[history.OpHold]}
}

// walletInTrouble reports whether tills' calls of a sale's kind were failing
// while it was decided, or their breaker could still be open from when they
// were. The workers' calls do not count, and nor do those of one other account alone.
func (e *evidence) walletInTrouble(c *caseFile) bool {
	from, to, rest := c.CreatedAt, c.DecidedAt, e.Settings.BreakerOpenMax
	at, _ := slices.BinarySearchFunc(e.Samples, from, func(s history.Sample, t history.Time) int { return int(s.At - t) })
	notClosed := at > 0 && e.Samples[at-1].OpenBreakers > 0
	return slices.ContainsFunc(e.callsOfItsKind(c), func(calls *tillCalls) bool {
		own, seen := calls.firstTrouble[c.Account]
		if (!seen || own > to+slack) && calls.secondAccount > to+slack && !e.cutOff(-atRest, to) {
			return false
		}
		since := func(from history.Time) bool { return calls.troubled.anyBetween(from, to+slack) || e.cutOff(from, to) }
		// A half-open breaker, however old, turns calls away while other calls probe.
		probing := calls.all.anyBetween(from-rest, to+e.promptly()) || since(from-2*rest-aftermath)
		return since(from-rest-aftermath) || notClosed && probing
	})
}

// longestPause is how long the service may hold calls back after one 429.
const longestPause = time.Minute

// rateLimited reports whether a sale got a 429, or came while the wallet had asked for a pause.
func (e *evidence) rateLimited(c *caseFile) bool {
	var asked time.Duration
	for _, f := range e.Faults {
		if f.Kind == fault.WalletRateLimit {
			asked = max(asked, f.Delay+time.Second) // The header rounds up.
		}
	}
	return c.journalled("RATE_LIMITED", c.DecidedAt) || slices.ContainsFunc(e.callsOfItsKind(c), func(calls *tillCalls) bool {
		return calls.pauses.anyBetween(c.CreatedAt-min(asked, longestPause), c.DecidedAt)
	})
}
