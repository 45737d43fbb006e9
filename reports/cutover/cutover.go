// Package cutover says whether the move from direct debits to holds may go a
// step further, by comparing the hold cohort with its direct-debit control.
package cutover

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
	"safeledger/reports/run"
)

// MinPayments is how many payments each cohort needs for a go. With fewer, a p99 depends on a
// handful of sales.
const MinPayments = 500

// minPaymentsForNoGo is how many payments each cohort needs for a no-go on a rate or a p99.
const minPaymentsForNoGo = 30

//go:embed cutover.html
var cutoverHTML string

var cutoverPage = page.New(cutoverHTML)

// Margins are how much worse than the control the hold cohort may be.
type Margins struct {
	DeclineRate float64 // 0.01 is one percentage point
	P99         time.Duration
}

// Measure is one comparison. Pass means go, Fail no-go, and Inconclusive too little data.
type Measure struct {
	Name, Title, Hold, Control, Rule string
	Verdict                          verdict.Verdict
}

// Word is the verdict in this report's terms.
func (m Measure) Word() string {
	return map[verdict.Verdict]string{verdict.Pass: "go", verdict.Fail: "no-go", verdict.Inconclusive: "too little data"}[m.Verdict]
}

// Report is the readiness report on one period of a run or a ledger.
type Report struct {
	page.Source
	Period        history.Window
	Stages        []*Stage
	Hold, Control Cohort // of the stages in which both ran
	Measures      []Measure
	Verdict       verdict.Verdict
	AtTill        bool     // true if latency was timed at the till, false if in the ledger
	broken        []string // the invariants that the run broke
}

// New compares the payments created in [period.From, period.To).
func New(h *history.History, period history.Window, margins Margins) *Report {
	r := &Report{Source: page.Source{Header: h.Header}, Period: period, Stages: stages(h, period), AtTill: len(h.Sales) > 0, Verdict: verdict.Pass}
	r.Hold, r.Control = sideBySide(r.Stages)
	r.Measures = []Measure{r.declines(margins.DeclineRate), r.latency(margins.P99), r.orphans(), r.drift()}
	for _, m := range r.Measures {
		r.Verdict = r.Verdict.And(m.Verdict)
	}
	return r
}

// Veto makes the answer no-go, because the run broke these invariants.
func (r *Report) Veto(invariants []string) { r.Verdict, r.broken = verdict.Fail, invariants }

// decide gives a measure's verdict. fine and worse say whether the figures show the holds to
// be within the margin or beyond it. Each counts only with enough payments.
func (r *Report) decide(fine, worse bool) verdict.Verdict {
	switch n := min(len(r.Hold), len(r.Control)); {
	case worse && n >= minPaymentsForNoGo:
		return verdict.Fail
	case fine && n >= MinPayments:
		return verdict.Pass
	}
	return verdict.Inconclusive
}

func formatEstimate[T any](c Cohort, e estimate[T], format func(T) string) string {
	if len(c) == 0 {
		return "no payments"
	}
	return fmt.Sprintf("%s (%s to %s)", format(e.value), format(e.low), format(e.high))
}

func (r *Report) declines(margin float64) Measure {
	hold, control := rates(r.Hold, r.Control, declined)
	gap := difference(hold, control)
	return Measure{"decline-rate", "Decline rate", formatEstimate(r.Hold, hold, page.Percent), formatEstimate(r.Control, control, page.Percent),
		fmt.Sprintf("The margin is %s of payments. Go if holds surely exceed the control by less; no-go if they exceed it by more, and not by chance.", page.Percent(margin)),
		r.decide(gap.high <= margin, gap.low > 0 && gap.value > margin)}
}

func (r *Report) latency(margin time.Duration) Measure {
	hold, control := r.Hold.p99(), r.Control.p99()
	return Measure{"p99", "p99 latency", formatEstimate(r.Hold, hold, page.Span), formatEstimate(r.Control, control, page.Span),
		fmt.Sprintf("Go if holds are surely within %s of the control; no-go if they are surely further behind.", page.Span(margin)),
		r.decide(hold.high <= control.value+margin, hold.low > control.high+margin)}
}

// everyStage pools all stages, even those without a control. It is for problems that are too
// serious to leave out.
func (r *Report) everyStage() (hold, control Cohort) {
	for _, s := range r.Stages {
		hold, control = append(hold, s.Hold...), append(control, s.Control...)
	}
	return hold, control
}

func formatCount(c Cohort, is func(observation) bool) string {
	return page.Count(c.count(is)) + " of " + page.Count(len(c))
}

func (r *Report) orphans() Measure {
	hold, control := r.everyStage()
	m := Measure{"orphaned-holds", "Orphaned holds", formatCount(hold, orphaned), formatCount(control, orphaned),
		"Holds that expired, failed capture, are DEAD or have been open for " + page.Span(orphanAfter) +
			", against refunds stuck likewise. No-go if they are more frequent at all.", r.decide(true, false)}
	if hold.share(orphaned) > control.share(orphaned) {
		m.Verdict = verdict.Fail
	}
	return m
}

func (r *Report) drift() Measure {
	hold, control := r.everyStage()
	gap := difference(rates(hold, control, drifted))
	return Measure{"drift", "Drift", formatCount(hold, drifted), formatCount(control, drifted),
		"Money that moved after its payment was closed. Go if holds drift no more often; no-go if they surely do.",
		r.decide(gap.value <= 0, gap.low > 0)}
}

func (r *Report) titles(v verdict.Verdict) string {
	var titles []string
	for _, m := range r.Measures {
		if m.Verdict == v {
			titles = append(titles, strings.ToLower(m.Title))
		}
	}
	return strings.Join(titles, ", ")
}

// Conclusion gives the answer first, and then the evidence for it.
func (r *Report) Conclusion() []string {
	basis := fmt.Sprintf("Compared: %s by hold and %s by direct debit, made while both ran side by side.", page.Plural(len(r.Hold), "payment"), page.Count(len(r.Control)))
	if len(r.Hold) == 0 {
		basis = "Holds and direct debits never ran side by side: rollout.hold-capture-percent has to be from 1 to 99."
	}
	switch {
	case len(r.broken) > 0:
		return []string{"No-go: the run broke " + strings.Join(r.broken, ", ") + ". `ledgerlab run` shows why.", basis}
	case r.Verdict == verdict.Pass:
		return []string{"Go: holds do as well as direct debits on decline rate, p99 latency, orphaned holds and drift.", basis}
	case r.Verdict == verdict.Fail:
		return []string{"No-go: holds do worse than direct debits on " + r.titles(verdict.Fail) + ".", basis,
			"Do not raise the percentage. The switch rollout.kill-switch=true sends new payments back to direct debit."}
	case min(len(r.Hold), len(r.Control)) < MinPayments:
		return []string{fmt.Sprintf("Too little data: each cohort needs at least %d payments.", MinPayments), basis}
	}
	return []string{"Too little data to be sure of " + r.titles(verdict.Inconclusive) + ". Stay at this step for longer.", basis}
}

// Figures plot both cohorts, stage by stage.
func (r *Report) Figures() (figures []page.Figure) {
	const shift = 0.08 // of a stage's width, so that the two cohorts' marks do not overlap
	plot := func(title, unit string, value func(Cohort) float64) page.Figure {
		hold := page.Series{Name: "holds", Style: page.Dots, Colour: page.Vermilion}
		control := page.Series{Name: "direct debits", Style: page.Rings, Colour: page.Blue}
		for i, s := range r.Stages {
			if len(s.Hold) > 0 {
				hold.Add(float64(i+1)+shift, value(s.Hold))
			}
			if len(s.Control) > 0 {
				control.Add(float64(i+1)-shift, value(s.Control))
			}
		}
		return page.Chart{Title: title, X: page.Axis{Label: "Stage", Min: 0.5, Max: float64(len(r.Stages)) + 0.5, Whole: true},
			Y: page.Axis{Label: unit}, Series: []page.Series{hold, control}}.Draw()
	}
	return []page.Figure{
		plot("Decline rate by stage", "Declined (%)", func(c Cohort) float64 { return 100 * c.DeclineRate() }),
		plot("p99 latency by stage", "Latency (ms)", func(c Cohort) float64 { return 1000 * c.P99().Seconds() }),
	}
}

// Number is a stage's place, from 1.
func (*Report) Number(index int) int { return index + 1 }

// Write writes the page, and the verdict for pipelines, into dir.
func (r *Report) Write(dir string) error {
	result := verdict.Run{Scenario: "cutover", World: r.World, Seed: r.Seed, Verdict: r.Verdict, Payments: len(r.Hold) + len(r.Control)}
	for _, m := range r.Measures {
		result.Checks = append(result.Checks, verdict.Check{Name: m.Name, Verdict: m.Verdict, Examined: result.Payments, Note: page.Text(m.String())})
	}
	return errors.Join(page.Write(dir, cutoverPage, r), run.WriteResults(dir, "Cutover readiness", result))
}

// String is the measure on one line.
func (m Measure) String() string {
	return fmt.Sprintf("%s: %s; holds %s, direct debits %s", m.Title, m.Word(), m.Hold, m.Control)
}
