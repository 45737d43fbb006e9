package cutover

import (
	"fmt"
	"time"

	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

// MinPayments is how many payments each cohort needs for a go. With fewer, a p99 depends on a
// handful of sales.
const MinPayments = 500

// minPaymentsForNoGo is how many payments each cohort needs for a no-go on a rate or a p99.
const minPaymentsForNoGo = 30

// Measure is one comparison. Pass means go, Fail no-go, and Inconclusive too little data.
type Measure struct {
	Name, Title, Hold, Control, Rule string
	Verdict                          verdict.Verdict
}

// Word is the verdict in this report's terms.
func (m Measure) Word() string {
	return map[verdict.Verdict]string{verdict.Pass: "go", verdict.Fail: "no-go", verdict.Inconclusive: "too little data"}[m.Verdict]
}

// String is the measure on one line.
func (m Measure) String() string {
	return fmt.Sprintf("%s: %s; holds: %s; direct debits: %s", m.Title, m.Word(), m.Hold, m.Control)
}

// comparison is payments by hold, and the direct debits that they are held against.
type comparison struct{ Hold, Control Cohort }

func (c comparison) fewest() int { return min(len(c.Hold), len(c.Control)) }

// decide gives a measure's verdict. fine and worse say whether the figures show the holds to
// be within the margin or beyond it. Each counts only with enough payments.
func (c comparison) decide(fine, worse bool) verdict.Verdict {
	switch {
	case worse && c.fewest() >= minPaymentsForNoGo:
		return verdict.Fail
	case fine && c.fewest() >= MinPayments:
		return verdict.Pass
	}
	return verdict.Inconclusive
}

// forbid is the verdict on something of which one case is too many.
func (c comparison) forbid(happened bool) verdict.Verdict {
	if happened {
		return verdict.Fail
	}
	return c.decide(true, false)
}

func formatEstimate[T any](c Cohort, e estimate[T], format func(T) string) string {
	if len(c) == 0 {
		return "none to compare"
	}
	return fmt.Sprintf("%s (%s to %s)", format(e.value), format(e.low), format(e.high))
}

func formatCount(c Cohort, is func(observation) bool) string {
	return page.Count(len(c.only(is))) + " of " + page.Count(len(c))
}

// worth is the cohort's money and size, such as EUR 25.00 in 2 sales.
func (c Cohort) worth(noun string) string {
	if len(c) == 0 {
		return "none"
	}
	totals := map[string]int64{}
	for _, o := range c {
		totals[o.Currency] += o.Amount
	}
	return page.Totals(totals) + " in " + page.Plural(len(c), noun)
}

func (c comparison) declines(margin float64) Measure {
	hold, control := rates(c.Hold, c.Control, declined)
	gap := difference(hold, control)
	return Measure{"decline-rate", "Decline rate", formatEstimate(c.Hold, hold, page.Percent), formatEstimate(c.Control, control, page.Percent),
		fmt.Sprintf("Holds may be declined more often than direct debits by at most %s of all payments. Go if they are surely within that; no-go if they are beyond it, and not by chance.", page.Percent(margin)),
		c.decide(gap.high <= margin, gap.low > 0 && gap.value > margin)}
}

func (c comparison) latency(margin time.Duration) Measure {
	hold, control := c.Hold.p99(), c.Control.p99()
	return Measure{"p99", "Answer time", formatEstimate(c.Hold, hold, page.Span), formatEstimate(c.Control, control, page.Span),
		fmt.Sprintf("Holds may take at most %s longer than direct debits. Go if they are surely within that; no-go if they are surely beyond it.", page.Span(margin)),
		c.decide(hold.high <= control.value+margin, hold.low > control.high+margin)}
}

func (r *Report) moneyLost() Measure {
	return Measure{"money-lost", "Money lost", r.lost.worth("sale"), "cannot happen",
		"The sale was approved, but its hold ran out before we collected it. Any such loss is a no-go, whatever direct debits did, and even if an operator got the money afterwards.", r.forbid(len(r.lost) > 0)}
}

// orphans compares only like with like. A direct debit has no capture, so none of its delays can excuse a stuck one.
func (r *Report) orphans(all comparison) Measure {
	m := Measure{"orphaned-holds", "Stuck payments", formatCount(all.Hold, stuckReturn), formatCount(all.Control, stuckReturn),
		"A payment is stuck if it has waited over " + page.Span(orphanAfter) + ", or the service has set it aside for an operator. One hold that is stuck uncollected is a no-go, and the answer cannot be go while one has waited over " + page.Span(lateAfter) + ". " +
			"Money that should go back to a customer may be stuck no more often for holds than for direct debits.",
		r.forbid(all.Hold.share(stuckCapture) > 0 || all.Hold.share(stuckReturn) > all.Control.share(stuckReturn))}
	if captures := all.Hold.only(uncollected); len(captures) > 0 {
		m.Verdict = m.Verdict.And(verdict.Inconclusive)
		m.Hold = captures.worth("sale") + " waiting to be collected; " + m.Hold + " waiting to go back"
	}
	return m
}

func (r *Report) drift(all comparison) Measure {
	gap := difference(rates(all.Hold, all.Control, drifted))
	return Measure{"drift", "Late movements", formatCount(all.Hold, drifted), formatCount(all.Control, drifted),
		"The wallet moved money after we had closed the payment, which engineers call drift. Go if that is no more frequent for holds; no-go if it surely is.",
		r.decide(gap.value <= 0, gap.low > 0)}
}
