// Package cutover says whether the move from direct debits to holds may go a
// step further, by comparing the hold cohort with its direct-debit control.
package cutover

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
	"safeledger/reports/run"
)

//go:embed cutover.html
var cutoverHTML string

var cutoverPage = page.New(cutoverHTML)

// steps are the percentages through which the rollout rises.
var steps = []int{1, 10, 50, 100}

// Margins are how much worse than the control the hold cohort may be, and how long it must run alone.
type Margins struct {
	DeclineRate float64 // 0.01 is one percentage point
	P99         time.Duration
	Soak        time.Duration // If it is zero, the time at 100% can say no-go, but is not needed for a go.
}

// Report is the readiness report on one period of a run or a ledger.
type Report struct {
	page.Source
	Period history.Window
	Stages []*Stage
	// comparison is the stages in which both cohorts ran or, in the soak, the soak and its baseline.
	comparison
	Measures []Measure
	Verdict  verdict.Verdict
	AtTill   bool // true if latency was timed at the till, false if in the ledger

	soaking bool            // The verdict is on the soak.
	lost    Cohort          // approved sales whose holds were never paid
	broken  []verdict.Check // the invariants that the run broke
}

// New compares the payments created in [period.From, period.To). If the period ends in the soak,
// h should also hold the payments of its Baseline.
func New(h *history.History, period history.Window, margins Margins) *Report {
	r := &Report{Source: page.Source{Header: h.Header}, Period: period, Stages: stages(h.Ledger.Switches, period), AtTill: len(h.Sales) > 0, Verdict: verdict.Pass}
	fillStages(r.Stages, h, period)
	r.Hold, r.Control = sideBySide(r.Stages)
	compared := []Measure{r.declines(margins.DeclineRate), r.latency(margins.P99)}
	all := r.everyStage()
	if baseline, atFull := Baseline(h.Ledger.Switches, period); atFull {
		soak := comparison{r.lastStage().Hold, directDebits(h, baseline)}
		ofSoak := soak.soakMeasures(period.To-r.lastStage().From, margins)
		if r.soaking = margins.Soak > 0; r.soaking {
			// An earlier step can still say no, but it can gather no more data.
			compared = slices.DeleteFunc(compared, func(m Measure) bool { return m.Verdict == verdict.Inconclusive })
			r.comparison = soak
		} else {
			ofSoak = slices.DeleteFunc(ofSoak, func(m Measure) bool { return m.Verdict != verdict.Fail })
		}
		compared = append(compared, ofSoak...)
		all.Control = append(all.Control, directDebits(h, history.Window{From: baseline.From, To: min(baseline.To, period.From)})...)
	}
	r.lost = all.Hold.only(lost)
	r.Measures = slices.Concat([]Measure{r.moneyLost()}, compared, []Measure{r.orphans(all), r.drift(all)})
	for _, m := range r.Measures {
		r.Verdict = r.Verdict.And(m.Verdict)
	}
	return r
}

func (r *Report) lastStage() *Stage { return r.Stages[len(r.Stages)-1] }

// everyStage pools all stages, even those without a control. It is for problems that are too
// serious to leave out.
func (r *Report) everyStage() (all comparison) {
	for _, s := range r.Stages {
		all.Hold, all.Control = append(all.Hold, s.Hold...), append(all.Control, s.Control...)
	}
	return all
}

// Veto makes the answer no-go if the run broke any invariant.
func (r *Report) Veto(broken []verdict.Check) {
	if r.broken = broken; len(broken) > 0 {
		r.Verdict = verdict.Fail
	}
}

// titles names the measures with a verdict, but for the money lost, which has a sentence of its own.
func (r *Report) titles(v verdict.Verdict) string {
	var titles []string
	for _, m := range r.Measures[1:] {
		if m.Verdict == v {
			titles = append(titles, strings.ToLower(m.Title))
		}
	}
	return page.List(titles)
}

// Conclusion gives the answer first, then what to do, and then the evidence.
func (r *Report) Conclusion() []string {
	var sentences []string
	switch r.Verdict {
	case verdict.Pass:
		sentences = []string{"Go: holds lost no money, and do as well as direct debits on every measure.", r.nextStep()}
	case verdict.Fail:
		sentences = []string{"No-go: " + strings.Join(r.objections(), "; ") + ".",
			"Do not go further. To send new payments back to direct debit, have an operator set rollout.kill-switch=true."}
	default:
		sentences = []string{r.doubt(), "Stay at this step for longer, and then ask again."}
	}
	sentences[0] = r.Headline(sentences[0])
	holds, debits := page.Plural(len(r.Hold), "payment"), page.Count(len(r.Control))
	switch {
	case r.soaking:
		return append(sentences, fmt.Sprintf("Compared: %s by hold in the soak at 100%%, and %s by direct debit in the week before it.", holds, debits))
	case len(r.Hold) == 0:
		return append(sentences, "Holds and direct debits never ran side by side: rollout.hold-capture-percent has to be from 1 to 99.")
	}
	return append(sentences, fmt.Sprintf("Compared: %s by hold and %s by direct debit, made while both ran side by side.", holds, debits))
}

func (r *Report) objections() (objections []string) {
	if len(r.lost) > 0 {
		objections = append(objections, "holds lost "+r.lost.worth("approved sale"))
	}
	if len(r.broken) > 0 {
		var names []string
		for _, check := range r.broken {
			names = append(names, check.Name)
		}
		objections = append(objections, "the run failed its safety checks ("+page.List(names)+"), so its figures prove nothing")
	}
	if worse := r.titles(verdict.Fail); worse != "" {
		objections = append(objections, "holds do worse than direct debits on "+worse)
	}
	return objections
}

func (r *Report) doubt() string {
	if late := r.everyStage().Hold.only(uncollected); len(late) > 0 {
		return "Too little data: " + late.worth("approved sale") + " should have been collected by now, and may yet be lost."
	}
	for _, m := range r.Measures {
		if m.Name == soakName && m.Verdict != verdict.Pass {
			return "Too little data: the soak has lasted " + m.Hold + "."
		}
	}
	if r.fewest() < MinPayments {
		return fmt.Sprintf("Too little data: it takes at least %d payments by hold, and as many by direct debit.", MinPayments)
	}
	return "Too little data to be sure of " + r.titles(verdict.Inconclusive) + "."
}

func (r *Report) nextStep() string {
	stage := r.lastStage()
	if stage.Killed {
		return "The kill switch is on, so no payment goes by hold now. Find out why it was set before you lift it."
	}
	for _, percent := range steps {
		if percent > stage.Percent {
			return fmt.Sprintf("The next step is to raise the share of accounts that pay by hold from %d%% to %d%%.", stage.Percent, percent)
		}
	}
	if !r.soaking {
		return "The last step is the soak: stay at 100% for a trial period. This report has not judged its length."
	}
	return "The soak at 100% is over, so the cutover is complete. Keep direct debit available for the kill switch until the wallet's team retires it."
}

// Number is a stage's place, from 1.
func (*Report) Number(index int) int { return index + 1 }

// Write writes the page, and the verdict for pipelines, into dir.
func (r *Report) Write(dir string) error {
	result := verdict.Run{Scenario: "cutover", World: r.World, Seed: r.Seed, Verdict: r.Verdict, Payments: len(r.Hold) + len(r.Control)}
	for _, m := range r.Measures {
		result.Checks = append(result.Checks, verdict.Check{Name: m.Name, Verdict: m.Verdict, Examined: result.Payments, Note: page.Text(m.String())})
	}
	result.Checks = append(result.Checks, r.broken...)
	return errors.Join(page.Write(dir, cutoverPage, r), run.WriteResults(dir, "Cutover readiness", result))
}
