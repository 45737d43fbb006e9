// Package run writes the engineer's report on judged runs: for the
// terminal, a browser, a CI server and a pull request.
package run

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

//go:embed report.html
var reportHTML string

var reportPage = page.New(reportHTML)

// Report gathers runs, and writes its files in Finish.
type Report struct {
	dir, title string

	mu   sync.Mutex
	runs []*run
}

// run is a verdict, and what is kept of its history.
type run struct {
	verdict.Run
	Number  int
	Detail  *detail           // nil without a history
	Stories map[string]*story // of the payments named in violations, by paymentLabel
}

// New starts a report in dir. It removes an earlier report's files at once, so
// that a command that dies leaves no old pass behind.
func New(dir, title string) (*Report, error) {
	if err := Prepare(dir); err != nil {
		return nil, err
	}
	return &Report{dir: dir, title: title}, nil
}

// Add adds a judged run. h may be nil, and is not kept. Several goroutines may call Add.
func (r *Report) Add(judged verdict.Run, h *history.History) {
	judged.Verdict = cmp.Or(judged.Verdict, verdict.Of(judged.Checks))
	added := &run{Run: judged}
	if h != nil {
		added.Detail, added.Stories = describe(h), violationStories(h, judged.Checks)
		added.Measures = invariants.Measure(h)
		added.Detail.Facts = append(added.measureFacts(), added.Detail.Facts...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	added.Number = len(r.runs) + 1
	r.runs = append(r.runs, added)
}

// Finish writes index.html, junit.xml, result.json and summary.md, and prints
// the verdicts and the page's path. With no runs the verdict is inconclusive.
func (r *Report) Finish(terminal io.Writer) (verdict.Verdict, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := summarise(r.title, r.runs)
	err := errors.Join(page.Write(r.dir, reportPage, o), o.writeResults(r.dir))
	text := o.terminal()
	if err == nil {
		text += "Report: " + filepath.Join(r.dir, page.Index) + "\n"
	}
	_, printErr := io.WriteString(terminal, text)
	return o.Verdict, errors.Join(err, printErr)
}

// WriteResults writes junit.xml, result.json and summary.md for a verdict that has a page of its own.
func WriteResults(dir, title string, judged verdict.Run) error {
	return summarise(title, []*run{{Run: judged, Number: 1}}).writeResults(dir)
}

// overview is what each format renders.
type overview struct {
	Title      string
	Verdict    verdict.Verdict
	Conclusion string
	Runs       []*run // failures first
	asAdded    []*run
}

var severity = map[verdict.Verdict]int{verdict.Fail: 2, verdict.Inconclusive: 1}

func summarise(title string, runs []*run) *overview {
	o := &overview{Title: title, Verdict: verdict.Pass, asAdded: runs, Runs: slices.Clone(runs)}
	slices.SortStableFunc(o.Runs, func(a, b *run) int { return cmp.Or(severity[b.Verdict]-severity[a.Verdict], b.stories()-a.stories()) })
	tally, payments := map[verdict.Verdict]int{}, 0
	for _, r := range runs {
		o.Verdict = o.Verdict.And(r.Verdict)
		tally[r.Verdict]++
		payments += r.Payments
	}
	all := page.Plural(len(runs), "run")
	switch {
	case len(runs) == 0:
		o.Verdict, o.Conclusion = verdict.Inconclusive, "Inconclusive: nothing was run."
	case o.Verdict == verdict.Fail:
		o.Conclusion = fmt.Sprintf("Fail: %d of %s failed.", tally[verdict.Fail], all)
		if n := tally[verdict.Inconclusive]; n > 0 {
			o.Conclusion += fmt.Sprintf(" Another %d showed too little to judge.", n)
		}
	case o.Verdict == verdict.Inconclusive:
		o.Conclusion = fmt.Sprintf("Inconclusive: nothing failed, but %d of %s showed too little to judge.", tally[verdict.Inconclusive], all)
	case payments == 0:
		o.Conclusion = "Pass: no check failed in " + all + "."
	default:
		o.Conclusion = fmt.Sprintf("Pass: no check failed in %s with %s.", all, page.Plural(payments, "payment"))
	}
	return o
}

// stories is 1 for a run that can tell a guilty payment's story, and 0 for one that cannot, such as a search's totals.
func (r *run) stories() int { return min(len(r.Stories), 1) }

// Label tells a run from the others.
func (r *run) Label() string {
	label := r.Scenario
	if r.World != "" {
		label += ", " + r.World
	}
	if r.Seed != 0 {
		label += fmt.Sprint(", seed ", r.Seed)
	}
	return label
}

// Problems are the checks that kept the run from passing, failures first.
func (r *run) Problems() []verdict.Check {
	if r.Verdict == verdict.Pass {
		return nil
	}
	checks := slices.DeleteFunc(slices.Clone(r.Checks), func(c verdict.Check) bool { return c.Verdict == verdict.Pass })
	slices.SortStableFunc(checks, func(a, b verdict.Check) int { return severity[b.Verdict] - severity[a.Verdict] })
	return checks
}

// PaymentLabel names the payment and the sale of a violation, or is empty.
func (*run) PaymentLabel(v verdict.Violation) string { return paymentLabel(v) }

// Unlisted is how many of a check's violations are counted but not described.
func (*run) Unlisted(c verdict.Check) int { return max(c.Violated-len(c.Violations), 0) }

func paymentLabel(v verdict.Violation) string {
	switch {
	case v.PaymentID != "" && v.Key != "":
		return "payment " + v.PaymentID + ", key " + v.Key
	case v.PaymentID != "":
		return "payment " + v.PaymentID
	case v.Key != "":
		return "key " + v.Key
	}
	return ""
}
