package generated

import (
	"fmt"
	"maps"
	"slices"

	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

// Report is the results, counted and judged.
type Report struct {
	Results
	floorPercent float64
	Total        Tally
	ByPackage    []Tally
}

// Tally counts the outcomes of one package's edits, or of all.
type Tally struct {
	Name          string
	Edits, Caught int
	Outcomes      map[Outcome]int
}

// Share is the part of the edits that was caught, as a percentage.
func (t Tally) Share() string {
	return fmt.Sprintf("%.1f%%", 100*float64(t.Caught)/float64(max(t.Edits, 1)))
}

func tally(name string, results []Result) Tally {
	t := Tally{Name: name, Edits: len(results), Outcomes: map[Outcome]int{}}
	for _, r := range results {
		t.Outcomes[r.Outcome]++
		if r.Caught {
			t.Caught++
		}
	}
	return t
}

// NewReport counts the results. Its verdict fails if less than floorPercent of the edits were caught.
func NewReport(results Results, floorPercent float64) *Report {
	r := &Report{Results: results, floorPercent: floorPercent, Total: tally("all", results.Edits)}
	byPackage := map[string][]Result{}
	for _, result := range results.Edits {
		byPackage[result.Package()] = append(byPackage[result.Package()], result)
	}
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		r.ByPackage = append(r.ByPackage, tally(name, byPackage[name]))
	}
	return r
}

// Rows is the tally of each package, and then the total.
func (r *Report) Rows() []Tally { return append(slices.Clone(r.ByPackage), r.Total) }

// Columns is every outcome, in the order of the table.
func (*Report) Columns() []Outcome { return slices.Concat(catches, survivals) }

// Class is the survivors that share an outcome.
type Class struct {
	Outcome Outcome
	Meaning string
	Edits   []Result
}

var meanings = map[Outcome]string{
	JudgePassed:   "The service behaved differently, and no check failed.",
	SameHistories: "The edited code ran, and every history was the same as without the edit.",
	NeverReached:  "No scenario runs the edited code.",
}

// Survivors is the edits that were not caught, by class.
func (r *Report) Survivors() (classes []Class) {
	for _, outcome := range survivals {
		members := slices.DeleteFunc(slices.Clone(r.Edits), func(e Result) bool { return e.Outcome != outcome })
		classes = append(classes, Class{outcome, meanings[outcome], members})
	}
	return classes
}

// Checks judges the share caught. It is inconclusive besides if the unedited service fails a scenario.
func (r *Report) Checks() []verdict.Check {
	t := r.Total
	share := verdict.Check{
		Name: "edits-caught", Verdict: verdict.Pass, Examined: t.Edits,
		Note: fmt.Sprintf("%s of %s caught (%s); the floor is %v%%", page.Count(t.Caught), page.Plural(t.Edits, "edit"), t.Share(), r.floorPercent),
	}
	if t.Edits == 0 { // A commit that changes no edited line must not fail a pipeline.
		share.Note = "no edit was selected, so none was tried"
	}
	if 100*float64(t.Caught) < r.floorPercent*float64(t.Edits) {
		share.Verdict = verdict.Fail
	}
	if len(r.Unusable) == 0 {
		return []verdict.Check{share}
	}
	return []verdict.Check{share, {
		Name: "unedited-service", Verdict: verdict.Inconclusive, Examined: r.Scenarios + len(r.Unusable),
		Note: fmt.Sprintf("%s failed without any edit and judged none; the first is %s", page.Plural(len(r.Unusable), "scenario"), r.Unusable[0]),
	}}
}

// Verdict is the worst verdict of the checks.
func (r *Report) Verdict() verdict.Verdict { return verdict.Of(r.Checks()) }
