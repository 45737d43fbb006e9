package run

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"

	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

// explain says in plain text why a check did not pass.
func (r *run) explain(c verdict.Check, withEvidence bool) string {
	var b strings.Builder
	if c.Note != "" {
		fmt.Fprintln(&b, c.Note)
	}
	for _, v := range c.Violations {
		b.WriteString(v.Message)
		if who := paymentLabel(v); who != "" {
			fmt.Fprintf(&b, " (%s)", who)
		}
		b.WriteByte('\n')
		if withEvidence {
			b.WriteString(indent(v.Evidence) + indent(r.Stories[paymentLabel(v)].text()))
		}
	}
	if n := r.Unlisted(c); n > 0 {
		fmt.Fprintf(&b, "and %s more\n", page.Count(n))
	}
	return page.Text(b.String())
}

// problemsText describes every check that did not pass, and gives the command that replays the
// run.
func (r *run) problemsText() string {
	var b strings.Builder
	for _, c := range r.Problems() {
		fmt.Fprintf(&b, "%s: %s\n%s", page.Line(c.Name), c.Verdict, indent(r.explain(c, false)))
	}
	if suspect := r.Suspect(); suspect != nil {
		fmt.Fprintf(&b, "Look first at: %s\n", page.Line(suspect.Where()))
	}
	if r.Replay != "" {
		fmt.Fprintf(&b, "Replay: %s\n", page.Text(r.Replay))
	}
	return b.String()
}

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("  " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

// verdictLabel puts every verdict but a pass in capitals, so that it stands out.
func verdictLabel(v verdict.Verdict) string {
	if v == verdict.Pass {
		return string(v)
	}
	return strings.ToUpper(string(v))
}

func (r *run) problemNames() string {
	var names []string
	for _, c := range r.Problems() {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}

// table is rows of tab-separated cells, aligned.
func table(rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	_ = w.Flush() // a strings.Builder cannot fail
	return trailingSpace.ReplaceAllString(b.String(), "\n")
}

var trailingSpace = regexp.MustCompile(` +\n`)

// terminal is the report for a terminal. Failures come last, so that they are still on the
// screen when the command ends.
func (o *overview) terminal() string {
	var blocks []string
	rows := []string{"VERDICT\tSCENARIO\tWORLD\tSEED\t" + measuresHeading + "\tWALL\t"}
	for _, r := range o.asAdded {
		if r.Detail != nil {
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d\t%s\t%.1f s\t%s", verdictLabel(r.Verdict), page.Line(r.Scenario), page.Line(r.World),
				r.Seed, r.measureCells(), r.WallSeconds, page.Line(r.problemNames())))
			continue
		}
		checks := []string{"VERDICT\tCHECK\tEXAMINED\tNOTE"}
		for _, c := range r.Checks {
			checks = append(checks, fmt.Sprintf("%s\t%s\t%s\t%s", verdictLabel(c.Verdict), page.Line(c.Name), page.Count(c.Examined), page.Line(c.Note)))
		}
		blocks = append(blocks, page.Line(r.Label())+"\n"+table(checks))
	}
	if len(rows) > 1 {
		blocks = append([]string{table(rows)}, blocks...)
	}
	blocks = append(blocks, o.sideBySideText()...)
	for _, r := range o.Runs {
		if r.Verdict == verdict.Fail || r.Verdict == verdict.Inconclusive && r.Detail != nil {
			blocks = append(blocks, verdictLabel(r.Verdict)+" "+page.Line(r.Label())+"\n"+indent(r.problemsText()))
		}
	}
	return strings.Join(append(blocks, o.Conclusion+"\n"), "\n")
}

var markdownSpecial = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#!@$]")

func escapeMarkdown(text string) string {
	return markdownSpecial.ReplaceAllString(page.Line(text), `\$0`)
}

func (o *overview) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n**%s**\n", escapeMarkdown(o.Title), o.Conclusion)
	var runs, checks strings.Builder
	for _, r := range o.Runs {
		if r.Verdict != verdict.Pass {
			// An indented block is literal whatever it holds; a fenced one can be closed from inside.
			fmt.Fprintf(&b, "\n### %s: %s\n\n%s", verdictLabel(r.Verdict), escapeMarkdown(r.Label()), indent(indent(r.problemsText())))
		}
		if r.Detail != nil {
			var notes []string
			for _, c := range r.Checks {
				if c.Note != "" {
					notes = append(notes, escapeMarkdown(c.Name+": "+c.Note))
				}
			}
			fmt.Fprintf(&runs, "| %s | %s | %s | %s |\n", verdictLabel(r.Verdict), escapeMarkdown(r.Label()), page.Count(r.Payments), strings.Join(notes, "<br>"))
			continue
		}
		fmt.Fprintf(&checks, "\n### %s\n\n| Verdict | Check | Examined | Note |\n|---|---|--:|---|\n", escapeMarkdown(r.Label()))
		for _, c := range r.Checks {
			fmt.Fprintf(&checks, "| %s | %s | %s | %s |\n", verdictLabel(c.Verdict), escapeMarkdown(c.Name), page.Count(c.Examined), escapeMarkdown(c.Note))
		}
	}
	for _, block := range o.sideBySideText() {
		b.WriteString("\n### Side by side\n\n" + indent(indent(block)))
	}
	b.WriteString(checks.String())
	if runs.Len() > 0 {
		b.WriteString("\n### Runs\n\n| Verdict | Run | Payments | Notes |\n|---|---|--:|---|\n" + runs.String())
	}
	return b.String()
}
