// Package reach finds the service's code that no run has executed, from Go's own statement coverage.
// A verdict says nothing of such code, so it makes the verdict inconclusive. The build decides which
// of the service's packages are counted; the Makefile lists them.
package reach

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"safeledger/invariants/verdict"
)

// CheckName is the name of the check that all counted code has run.
const CheckName = "lines-reached"

const modulePrefix = "safeledger/"

// Judge adds up coverage profiles and compares them with the source in checkout. It returns the check
// CheckName, and then one that fails if an exemption is no longer needed.
func Judge(checkout string, profiles [][]byte) ([]verdict.Check, error) {
	files, err := sum(profiles)
	exempt, exemptErr := readExemptions(checkout)
	if err := errors.Join(err, exemptErr); err != nil {
		return nil, err
	}
	var blocks []block
	for _, profile := range files {
		// Go writes no counts unless the main package has coverage too, so the profile includes it.
		if file := strings.TrimPrefix(profile.FileName, modulePrefix); strings.HasPrefix(file, "service/") {
			more, err := readBlocks(checkout, file, profile)
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, more...)
		}
	}
	if len(blocks) == 0 {
		return nil, errors.New("the build counts none of the service's packages")
	}
	return []verdict.Check{checkBlocks(blocks, exempt), checkExemptions(blocks, exempt)}, nil
}

func checkBlocks(blocks []block, exempt []exemption) verdict.Check {
	check := verdict.Check{Name: CheckName, Verdict: verdict.Pass}
	var packages []string
	var exempted, missed int
	for _, b := range blocks {
		packages = append(packages, path.Base(path.Dir(b.file)))
		switch {
		case b.ran:
			check.Examined += b.statements
		case slices.ContainsFunc(exempt, func(e exemption) bool { return e.matches(b) }):
			exempted += b.statements
		default:
			missed += b.statements
			check.Verdict = verdict.Inconclusive
			check.Violations = append(check.Violations, verdict.Violation{
				Message: fmt.Sprintf("%s:%s, in %s, never ran", b.file, b.lines(), b.function), Evidence: b.code,
			})
		}
	}
	check.Note = fmt.Sprintf("of the statements in %s: %d ran, %d are exempt and %d never ran",
		strings.Join(slices.Compact(packages), ", "), check.Examined, exempted, missed)
	return check
}

func checkExemptions(blocks []block, exempt []exemption) verdict.Check {
	check := verdict.Check{Name: "exemptions-needed", Verdict: verdict.Pass, Examined: len(exempt)}
	for _, e := range exempt {
		if !slices.ContainsFunc(blocks, func(b block) bool { return !b.ran && e.matches(b) }) {
			check.Verdict = verdict.Fail
			check.Violated++
			check.Violations = append(check.Violations, verdict.Violation{
				Message: fmt.Sprintf("%s: remove or correct the exemption for %s; that code has run, or is gone", exemptionsFile, e),
			})
		}
	}
	return check
}
