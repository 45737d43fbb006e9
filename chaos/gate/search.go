package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"

	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/internal/outdir"
	"safeledger/invariants/verdict"
	"safeledger/reports/run"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// SearchShard does a search that is a command of its own, and saves what Merge needs. build is
// ledgerlab's version.
func (r *Runner) SearchShard(ctx context.Context, o search.Options, build string) error {
	tally, err := r.search(ctx, o)
	if err != nil {
		return err
	}
	if o.RequiresReach() {
		err = r.checkOwnLines(ctx)
	} else if !o.Sample {
		r.addNotRun("reach", "not judged on one shard of several; give every shard's folder to `ledgerlab merge`")
	}
	if err != nil {
		return err
	}
	return r.writeJSON(shardFile, search.Shard{Build: build, Options: o, Tally: tally})
}

// search searches on every core. A failure is shrunk, saved as a scenario file
// under failures/, and added to the report as a run of its own.
func (r *Runner) search(ctx context.Context, o search.Options) (search.Tally, error) {
	ledgers, err := r.simLedgers(ctx, o.Postgres, searchWorkers(o.Postgres))
	if err != nil {
		return search.Tally{}, err
	}
	defer collectLessOften()()
	shards := max(o.Shards, 1)
	runsInShard := (o.Runs + shards - max(o.Shard, 1)) / shards
	bar := NewProgress(r.progress, o.Name(), runsInShard)
	o.Ledgers, o.Announce, o.Progress = ledgers, r.Supervisor.Announce, bar.Step
	result, err := search.Run(ctx, o)
	bar.Close()
	if err == nil {
		err = r.addTally(result.Tally)
	}
	if err == nil && result.Failure != nil {
		err = r.reportFailure(ctx, o, result.Failure)
	}
	return result.Tally, err
}

// searchWorkers is how many scenarios run at once. On PostgreSQL a worker spends much of its time
// waiting, so a small machine gets two for each core. A large one would run out of connections.
func searchWorkers(postgres bool) int {
	const mostDoubled = 16
	cores := runtime.GOMAXPROCS(0)
	if postgres {
		return max(cores, min(2*cores, mostDoubled))
	}
	return cores
}

// addTally adds a search's totals to the report, and saves its counts of faults.
func (r *Runner) addTally(t search.Tally) error {
	r.Add(t.Totals, nil)
	return r.writeJSON(r.fileName(t.Totals.Scenario)+".reach.json", t.Reach)
}

func (r *Runner) writeJSON(name string, value any) error {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return outdir.Write(r.out, name, text)
}

func (r *Runner) reportFailure(ctx context.Context, o search.Options, f *search.Failure) error {
	s := f.Scenario
	s.Name = fmt.Sprintf("%s-%d-%d", f.Invariant, o.Seed, f.Number)
	s.About = fmt.Sprintf("Shrunk from scenario %d of search seed %d, which broke %s.", f.Number, o.Seed, f.Invariant)
	env := Environment{World: fault.Sim, Postgres: o.Postgres}
	return r.reportShrunk(ctx, env, o.Ledgers[0], s, f.Invariant, fmt.Sprintf("after %.1f s of search", f.After.Seconds()))
}

// reportShrunk writes a shrunk scenario to a file, replays it into the report, and prints what broke and when.
func (r *Runner) reportShrunk(ctx context.Context, env Environment, ledger *sim.Postgres, s *scenarios.Scenario, invariant, when string) error {
	job, err := r.saveFailure(s)
	if err != nil {
		return err
	}
	replay, h, err := r.runJob(ctx, env, job, ledger)
	if err != nil {
		return err
	}
	broken := slices.IndexFunc(replay.Checks, func(c verdict.Check) bool { return c.Name == invariant && c.Verdict == verdict.Fail })
	if broken < 0 {
		return fmt.Errorf("%s broke %s once and not on replay: the simulation is not deterministic", job.Argument, invariant)
	}
	violation := replay.Checks[broken].Violations[0]
	fmt.Fprintf(r.progress, "\n%s broke %s. Shrunk to %s:\n\n%s\n%s\n%s\nOnce it is fixed, move the file to scenarios/regressions/.\n\n",
		invariant, when, job.Argument, s.YAML(), violation.Message, run.Timeline(h, violation.Key, violation.PaymentID, replay.Checks...))
	return nil
}
