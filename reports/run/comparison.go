package run

import (
	"fmt"
	"strings"

	"safeledger/invariants"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

// SideBySide is a table of the run's two binaries with its heading first, or nil if it had one.
func (r *run) SideBySide() [][]string {
	if r.Binaries == nil {
		return nil
	}
	const shownDigits = 12 // result.json has them all.
	previous, candidate := r.Binaries.Previous, r.Binaries.Candidate
	hash := func(b verdict.Binary) string { return fmt.Sprintf("%.*s", shownDigits, b.SHA256) }
	rows := [][]string{
		{"", "Previous", "Candidate"},
		{"version", page.Line(previous.Version), page.Line(candidate.Version)},
		{"SHA-256", hash(previous), hash(candidate)},
	}
	if len(r.Differences) == 0 {
		return rows
	}
	rows[0] = append(rows[0], "Worse by", "Noise", "Tolerance", "Verdict")
	rows[1], rows[2] = append(rows[1], "", "", "", ""), append(rows[2], "", "", "", "")
	for _, d := range r.Differences {
		rows = append(rows, []string{d.Measure, d.Value(d.Previous), d.Value(d.Candidate), d.Gap(d.Worse), "±" + d.Gap(d.Noise), d.Gap(d.Tolerance), verdictLabel(d.Verdict)})
	}
	return rows
}

// sideBySideText has a block of text for each run that had two binaries.
func (o *overview) sideBySideText() (blocks []string) {
	for _, r := range o.asAdded {
		var lines []string
		for _, row := range r.SideBySide() {
			lines = append(lines, strings.Join(row, "\t"))
		}
		if lines == nil {
			continue
		}
		block := page.Line(r.Label()) + "\n" + table(lines)
		for _, c := range r.Checks {
			if c.Name == invariants.Upgraded {
				block += page.Line(c.Name+": "+c.Note) + "\n"
			}
		}
		blocks = append(blocks, block)
	}
	return blocks
}
