package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"safeledger/chaos/search"
	"safeledger/invariants/verdict"
	"safeledger/reports/run"
	"safeledger/scenarios/fault"
)

// Search searches on every core. A failure is shrunk, saved as a scenario file
// under failures/, and added to the report as a run of its own.
func (r *Runner) Search(ctx context.Context, postgres bool, o search.Options) (err error) {
	env, name := Environment{World: fault.Sim, Postgres: postgres}, "search"
	if postgres {
		name = "search-postgres"
	}
	if o.Ledgers, err = r.simLedgers(ctx, env, runtime.GOMAXPROCS(0)); err != nil {
		return err
	}
	shards := max(o.Shards, 1)
	runsInShard := (o.Runs + shards - max(o.Shard, 1)) / shards
	bar := NewProgress(r.progress, name, runsInShard)
	o.Progress = bar.Step
	result, err := search.Run(ctx, o)
	bar.Close()
	if err != nil {
		return err
	}
	result.Totals.Scenario = name
	r.report.Add(result.Totals, nil)
	reach, _ := json.MarshalIndent(result.Reach, "", " ") // a map of counts always encodes
	if err := os.WriteFile(filepath.Join(r.out, r.fileName(name)+".reach.json"), reach, 0o644); err != nil || result.Failure == nil {
		return err
	}
	return r.saveFailure(ctx, env, o, result.Failure)
}

// saveFailure writes the shrunk scenario to a file, replays it into the report, and prints what broke.
func (r *Runner) saveFailure(ctx context.Context, env Environment, o search.Options, f *search.Failure) error {
	s := f.Scenario
	s.Name = fmt.Sprintf("%s-%d-%d", f.Invariant, o.Seed, f.Number)
	s.About = fmt.Sprintf("Shrunk from scenario %d of search seed %d, which broke %s.", f.Number, o.Seed, f.Invariant)
	path := filepath.Join(r.out, "failures", r.fileName(s.Name)+".yaml")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, s.YAML(), 0o644)); err != nil {
		return err
	}
	replay, h, err := r.runJob(ctx, env, Job{s, path}, o.Ledgers[0])
	if err != nil {
		return err
	}
	broken := slices.IndexFunc(replay.Checks, func(c verdict.Check) bool { return c.Name == f.Invariant && c.Verdict == verdict.Fail })
	if broken < 0 {
		return fmt.Errorf("%s broke %s once and not on replay: the simulation is not deterministic", path, f.Invariant)
	}
	violation := replay.Checks[broken].Violations[0]
	fmt.Fprintf(r.progress, "\n%s broke after %.1f s of search. Shrunk to %s:\n\n%s\n%s\n%s\nOnce it is fixed, move the file to scenarios/regressions/.\n\n",
		f.Invariant, f.After.Seconds(), path, s.YAML(), violation.Message, run.Timeline(h, violation.Key, violation.PaymentID))
	return nil
}
