package invariants

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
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
	switch c.Reason {
	case "FRAUD_REJECTED":
		return e.Fraud && history.Fraudulent(c.Amount)
	case "REVERSED_BEFORE_AUTH":
		reversal := c.asked(history.Reverse, 0)
		return reversal != nil && reversal.SentAt <= to+slack
	case "DEADLINE_EXCEEDED":
		return e.shortOfTime(c)
	case "FRAUD_UNAVAILABLE":
		return e.Fraud && (e.shortOfTime(c) || e.overloaded(c, e.Settings.FraudPermits))
	case "WALLET_TIMEOUT":
		return slices.ContainsFunc(c.entries, func(entry *history.Entry) bool { return entry.Unclear }) ||
			e.hindered(from, to) || e.faulted(from, to, fault.CutsOffWallet)
	case "WALLET_UNAVAILABLE":
		return e.walletInTrouble(c) || e.rateLimited(c) || e.overloaded(c, e.Settings.DecisionPermits)
	case "WALLET_REJECTED":
		return c.journalled("INVALID_REQUEST", to)
	default:
		return slices.Contains(refusals, c.Reason) && c.journalled(c.Reason, to)
	}
}

// shortOfTime reports whether a sale's till was impatient, or a fault held its request up.
func (e *evidence) shortOfTime(c *caseFile) bool {
	from, to := c.sale.PlannedAt, c.DecidedAt
	return c.sale.Deadline > 0 || e.hindered(from, to) || e.faulted(from, to, fault.DelaysSales) || c.asked(history.Pay, 503) != nil
}

// faulted reports whether a fault that can cause one of the effects was on during a span.
func (e *evidence) faulted(from, to history.Time, effects fault.Effect) bool {
	return slices.ContainsFunc(e.Faults, func(f history.Fault) bool {
		return f.Fired > 0 && f.Overlaps(from-f.Delay-slack, to+slack) && f.Kind.Can(effects)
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
	return e.faulted(from-aftermath, to, fault.Hinders) || e.stalled(from, to)
}
