package generated

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"safeledger/invariants/verdict"
	"safeledger/reports/page"
	"safeledger/reports/run"
)

const (
	title         = "Mechanical edits"
	survivorsFile = "survivors.txt"
	editsFile     = "edits.json"
)

//go:embed report.html
var reportHTML string

var reportPage = page.New(reportHTML)

// RemoveReport removes an earlier report's files, so that a command that dies leaves no old pass behind.
func RemoveReport(dir string) error {
	return run.Prepare(dir, survivorsFile, editsFile)
}

// Write writes the page, the survivors, the list of all edits and the verdict for pipelines into dir,
// and prints the table.
func (r *Report) Write(dir string, terminal io.Writer) error {
	judged := verdict.Run{Scenario: "mechanical edits", World: "overlay", Seed: r.Seed, Verdict: r.Verdict(), Checks: r.Checks(), WallSeconds: r.WallSeconds}
	list, err := json.MarshalIndent(r.Results, "", "  ")
	err = errors.Join(err,
		page.WriteFile(dir, editsFile, append(list, '\n')),
		page.WriteFile(dir, survivorsFile, []byte(r.survivorsText())),
		page.Write(dir, reportPage, r),
		run.WriteResults(dir, title, judged))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(terminal, "%sSurvivors: %s\nReport: %s\n", r.summaryText(), filepath.Join(dir, survivorsFile), filepath.Join(dir, page.Index))
	return err
}

func (r *Report) summaryText() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "PACKAGE\tEDITS\tCAUGHT")
	for _, outcome := range r.Columns() {
		fmt.Fprint(table, "\t", strings.ToUpper(string(outcome)))
	}
	for _, row := range r.Rows() {
		fmt.Fprintf(table, "\n%s\t%d\t%s", row.Name, row.Edits, row.Share())
		for _, outcome := range r.Columns() {
			fmt.Fprintf(table, "\t%d", row.Outcomes[outcome])
		}
	}
	fmt.Fprint(table, "\n\n")
	_ = table.Flush() // A strings.Builder cannot fail.
	for _, check := range r.Checks() {
		fmt.Fprintf(&b, "%s: %s\n", strings.ToUpper(string(check.Verdict)), page.Line(check.Note))
	}
	return b.String()
}

func (r *Report) survivorsText() string {
	var b strings.Builder
	for _, class := range r.Survivors() {
		fmt.Fprintf(&b, "# %s: %s\n# %s\n\n", class.Outcome, page.Plural(len(class.Edits), "edit"), class.Meaning)
		for _, e := range class.Edits {
			fmt.Fprintf(&b, "## %s\n%s\n", e.Caption(), e.Diff)
		}
	}
	return b.String()
}

// Caption names a survivor, and the first scenario in which it made a difference.
func (r Result) Caption() string {
	caption := fmt.Sprintf("%s (%s)", r.ID, r.Kind)
	if r.Scenario != "" {
		caption += ", differs in " + r.Scenario
	}
	if r.Detail != "" {
		caption += ": " + page.Line(r.Detail)
	}
	return caption
}
