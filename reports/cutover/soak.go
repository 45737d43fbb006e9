package cutover

import (
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

// The soak is the rollout's last step: a time at 100%. No control runs beside it, so it is
// compared with the direct debits of the week before it began.

const (
	soakName       = "soak"
	baselineLength = 7 * 24 * time.Hour
)

// Baseline reports whether a period ends in the soak, and if so which payments the soak is compared with.
func Baseline(switches []history.SwitchChange, period history.Window) (baseline history.Window, soaking bool) {
	all := stages(switches, period)
	last := all[len(all)-1]
	return history.Window{From: last.began - baselineLength, To: last.began}, last.Percent == 100
}

func directDebits(h *history.History, within history.Window) (debits Cohort) {
	for o := range observe(h, within) {
		if o.Mode != "HOLD_CAPTURE" {
			debits = append(debits, o)
		}
	}
	return debits
}

// soakMeasures judges a soak. lasted counts only the part that lies in the period, because only that part is examined.
func (c comparison) soakMeasures(lasted time.Duration, margins Margins) []Measure {
	length := Measure{soakName, "Length of the soak", page.Span(lasted) + " of the " + page.Span(margins.Soak) + " required", "does not apply",
		"Holds must have run at 100% without a break for the required time. Lowering the share, or the kill switch, starts it again.", verdict.Pass}
	if lasted < margins.Soak {
		length.Verdict = verdict.Inconclusive
	}
	measures := []Measure{length}
	for _, m := range []Measure{c.declines(margins.DeclineRate), c.latency(margins.P99)} {
		m.Name, m.Title = soakName+"-"+m.Name, m.Title+" in the soak"
		m.Rule += " The direct debits are those of the week before the soak."
		measures = append(measures, m)
	}
	return measures
}
