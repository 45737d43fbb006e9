package invariants

import (
	"slices"
	"strings"
	"time"

	"safeledger/invariants/history"
)

func outcomesHaveCause(e *evidence, f *findings) {
	e.each(f, func(c *caseFile) bool {
		return c.Reason != "" || c.entered("CAPTURE_FAILED", "STANDIN_UNRECOVERED") != nil
	}, func(c *caseFile) {
		switch {
		case c.Reason != "" && !e.explains(c):
			f.blame(c, "declined %s, and nothing in the journal, the load or the faults explains that", c.Reason)
		case c.entered("CAPTURE_FAILED") != nil && c.moved(history.OpExpire) == nil:
			f.blame(c, "booked as CAPTURE_FAILED, though its hold never expired")
		case c.entered("STANDIN_UNRECOVERED") != nil && !slices.ContainsFunc(refusals, func(code string) bool { return c.journalled(code, atRest) }):
			f.blame(c, "booked as unrecovered, though the wallet never refused it")
		}
	})
	for i := 0; i < len(e.cases) && e.Fraud; i++ {
		if c := &e.cases[i]; history.Fraudulent(c.Amount) && (c.approved() || c.taken() != nil) {
			f.blame(c, "went to the wallet, though the fraud service rejects it")
		}
	}
}

var refusals = []string{"INSUFFICIENT_FUNDS", "ACCOUNT_BLOCKED", "ACCOUNT_NOT_FOUND", "CURRENCY_MISMATCH"}

func (e *evidence) explains(c *caseFile) bool {
	from, to := c.sale.PlannedAt, c.DecidedAt
	// Time runs short for an impatient till, and for a request that a fault held up.
	short := func() bool {
		return c.sale.Deadline > 0 || e.hindered(from, to) || e.faulted(from, to, "fraud.latency") || c.asked(history.Pay, 503) != nil
	}
	switch c.Reason {
	case "FRAUD_REJECTED":
		return e.Fraud && history.Fraudulent(c.Amount)
	case "REVERSED_BEFORE_AUTH":
		reversal := c.asked(history.Reverse, 0)
		return reversal != nil && reversal.SentAt <= to+slack
	case "DEADLINE_EXCEEDED":
		return short()
	case "FRAUD_UNAVAILABLE":
		return e.Fraud && (short() || e.overloaded(c, e.Settings.FraudPermits))
	case "WALLET_TIMEOUT":
		return slices.ContainsFunc(c.entries, func(entry *history.Entry) bool { return entry.Unclear }) ||
			e.hindered(from, to) || e.faulted(from, to, "wallet.outage")
	case "WALLET_UNAVAILABLE":
		return e.walletInTrouble(c.CreatedAt, to) || e.overloaded(c, e.Settings.DecisionPermits)
	default:
		return slices.Contains(refusals, c.Reason) && c.journalled(c.Reason, to)
	}
}

// faulted reports whether a fault whose kind starts with one of prefixes was on during a span.
func (e *evidence) faulted(from, to history.Time, prefixes ...string) bool {
	return slices.ContainsFunc(e.Faults, func(fault history.Fault) bool {
		return fault.Fired > 0 && fault.Kind != "ledger.clock-offset" && fault.Overlaps(from-fault.Delay-slack, to+slack) &&
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(fault.Kind, prefix) })
	})
}

// stalled reports whether the machine was overloaded around a span. The harness
// sees only its own timers run late; the other processes starve at about the same time.
func (e *evidence) stalled(from, to history.Time) bool {
	return slices.ContainsFunc(e.Stalls, func(w history.Window) bool { return w.Overlaps(from-time.Second, to+time.Second) })
}

// aftermath is how long a call that a fault has struck can hang on.
const aftermath = 4 * time.Second

// hindered reports whether the service itself, its database or the machine was in trouble during a span.
func (e *evidence) hindered(from, to history.Time) bool {
	return e.faulted(from-aftermath, to, "service.", "ledger.") || e.stalled(from, to)
}

// causes indexes the journal and the load by time.
type causes struct {
	calls, troubles []history.Time   // when wallet calls arrived: all, and those that a breaker may count against it
	starts, ends    [][]history.Time // of payment requests, by instance
}

func (e *evidence) index() *causes {
	if e.causes != nil {
		return e.causes
	}
	x := &causes{}
	for i := range e.cases {
		c := &e.cases[i]
		for _, entry := range c.entries {
			if x.calls = append(x.calls, entry.ReceivedAt); e.troubled(c, entry) {
				x.troubles = append(x.troubles, entry.ReceivedAt)
			}
		}
		for j := range c.sale.Exchanges {
			if sent := &c.sale.Exchanges[j]; sent.Kind == history.Pay && sent.Instance >= 0 && sent.Instance <= maxInstances {
				for len(x.starts) <= sent.Instance {
					x.starts, x.ends = append(x.starts, nil), append(x.ends, nil)
				}
				end := sent.DoneAt
				if sent.Code == 0 { // it outlives its till
					end += e.Settings.ServerTotal
				}
				x.starts[sent.Instance], x.ends[sent.Instance] = append(x.starts[sent.Instance], sent.SentAt), append(x.ends[sent.Instance], end)
			}
		}
	}
	for _, times := range slices.Concat([][]history.Time{x.calls, x.troubles}, x.starts, x.ends) {
		slices.Sort(times)
	}
	e.causes = x
	return x
}

// maxInstances bounds what a damaged history can make the index allocate.
const maxInstances = 1000

// troubled reports whether a call failed or was slow through the wallet's doing.
// One that only its impatient till cut short did not.
func (e *evidence) troubled(c *caseFile, entry *history.Entry) bool {
	const travel = 5 * time.Millisecond
	if entry.Result == "UNAVAILABLE" || entry.At-entry.ReceivedAt > e.Settings.BreakerSlowCall-travel {
		return true
	}
	merelyLate := !slices.ContainsFunc(entry.Faults, func(i int) bool { return i < 0 || i >= len(e.Faults) || e.Faults[i].Kind != "wallet.latency" })
	return entry.Unclear && (!merelyLate || c.sale.Deadline == 0 || entry.Op == history.OpLookup)
}

func countUpTo(sorted []history.Time, t history.Time) int {
	n, _ := slices.BinarySearch(sorted, t+1)
	return n
}

func anyBetween(sorted []history.Time, from, to history.Time) bool {
	return countUpTo(sorted, to) > countUpTo(sorted, from-1)
}

// walletInTrouble reports whether the wallet was failing during a span, or a
// breaker could still be open from when it was.
func (e *evidence) walletInTrouble(from, to history.Time) bool {
	x := e.index()
	since := func(from history.Time) bool {
		return anyBetween(x.troubles, from, to+slack) || e.stalled(from, to) ||
			e.faulted(from, to, "wallet.outage", "service.partition", "service.pause")
	}
	if since(from - e.Settings.BreakerOpenMax - aftermath) {
		return true
	}
	// A half-open breaker, however old, turns calls away while its probes are out.
	at, _ := slices.BinarySearchFunc(e.Samples, from, func(s history.Sample, t history.Time) int { return int(s.At - t) })
	halfOpen := at > 0 && e.Samples[at-1].OpenBreakers > 0
	return halfOpen && since(-atRest) && anyBetween(x.calls, from-e.Settings.BreakerSlowCall, to+e.promptly())
}

// overloaded reports whether an instance that the sale tried had so many other payments in hand.
func (e *evidence) overloaded(c *caseFile, permits int) bool {
	x := e.index()
	return slices.ContainsFunc(c.sale.Exchanges, func(sent history.Exchange) bool {
		return sent.Kind == history.Pay && sent.SentAt <= c.CreatedAt+slack && sent.Instance >= 0 && sent.Instance < len(x.starts) &&
			countUpTo(x.starts[sent.Instance], c.DecidedAt)-countUpTo(x.ends[sent.Instance], c.CreatedAt-slack) > permits
	})
}
