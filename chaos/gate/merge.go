package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"safeledger/chaos/reach"
	"safeledger/chaos/search"
	"safeledger/invariants/verdict"
	"safeledger/reports/run"
)

// shardFile is where a search saves its search.Shard.
const shardFile = "shard.json"

// Report is what a merge takes from the folder of an earlier command.
type Report struct {
	dir      string
	result   *run.Result   // nil if the command did not finish
	shard    *search.Shard // nil unless it was a search that ran to its end
	coverage []byte        // empty unless it was built with coverage
}

// ReadReports reads the folders of earlier commands. It leaves it to Merge to judge a missing file.
func ReadReports(dirs []string) ([]Report, error) {
	var reports []Report
	for _, dir := range dirs {
		r := Report{dir: dir}
		var err error
		r.coverage, err = readIfThere(filepath.Join(dir, coverageFile))
		err = errors.Join(err, decodeIfThere(filepath.Join(dir, "result.json"), &r.result), decodeIfThere(filepath.Join(dir, shardFile), &r.shard))
		if err != nil {
			return nil, err
		}
		reports = append(reports, r)
	}
	return reports, nil
}

func readIfThere(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func decodeIfThere(path string, into any) error {
	text, err := readIfThere(path)
	if text == nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Merge gives one verdict on the shards of a search. Other reports may be among them, such as one of the
// catalogue: their verdicts and their lines count too.
func (r *Runner) Merge(ctx context.Context, reports []Report) error {
	var shards []search.Shard
	for _, report := range reports {
		if report.result == nil {
			r.addInconclusive(report.dir, "it has no result.json, so its command did not finish")
			continue
		}
		if report.shard != nil {
			shards = append(shards, *report.shard)
		}
		r.carryOver(report)
	}
	if len(shards) == 0 {
		r.addInconclusive("search", "no folder has a "+shardFile+", which `ledgerlab search` writes")
		return nil
	}
	if err := r.addTally(search.Merge(shards)); err != nil {
		return err
	}
	if !shards[0].Sample {
		profiles, err := profilesOf(reports)
		r.checkLines(ctx, profiles, err)
	}
	return ctx.Err()
}

func (r *Runner) addInconclusive(name, why string) {
	r.Add(verdict.Run{Scenario: name, Checks: []verdict.Check{{Name: "merged", Verdict: verdict.Inconclusive, Note: why}}}, nil)
}

// carryOver adds the runs of a report that did not pass, except a shard's totals, which are judged in
// the sum.
func (r *Runner) carryOver(report Report) {
	for _, judged := range report.result.Runs {
		isTotals := report.shard != nil && judged.Scenario == report.shard.Name()
		if judged.Verdict != verdict.Pass && !isTotals {
			judged.Scenario, judged.History = report.dir+": "+judged.Scenario, ""
			r.Add(judged, nil)
		}
	}
}

// profilesOf returns the coverage profiles that the reports have. A report without one can only make
// lines look unreached, so the others are judged all the same.
func profilesOf(reports []Report) ([][]byte, error) {
	var profiles [][]byte
	for _, report := range reports {
		if len(report.coverage) > 0 {
			profiles = append(profiles, report.coverage)
		}
	}
	if len(profiles) == 0 {
		return nil, reach.ErrNoCoverage
	}
	return profiles, nil
}
