package gate

import (
	"context"
	"fmt"
	"strings"

	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/scenarios/fault"
)

// Sweep runs each job under so many seeds, from its own on. In a real world every run is reported. Of
// simulated ones the report has the totals, the worst run and, if that broke an invariant, a shrunk scenario.
func (r *Runner) Sweep(ctx context.Context, env Environment, jobs []Job, seeds int) error {
	if env.World != fault.Sim {
		return r.Run(ctx, env, UnderSeeds(jobs, seeds))
	}
	ledgers, err := r.simLedgers(ctx, env.Postgres, searchWorkers(env.Postgres))
	for _, job := range jobs {
		if err == nil {
			err = r.sweep(ctx, env, job, search.Options{Runs: seeds, Ledgers: ledgers, Announce: r.Supervisor.Announce})
		}
	}
	return err
}

// UnderSeeds repeats each job under so many seeds, from its own on.
func UnderSeeds(jobs []Job, seeds int) (all []Job) {
	for _, job := range jobs {
		for n := range uint64(seeds) {
			all = append(all, job.withSeed(job.Seed+n))
		}
	}
	return all
}

func (job Job) withSeed(seed uint64) Job {
	job.Scenario = job.Clone()
	job.Seed = seed
	return job
}

func (r *Runner) sweep(ctx context.Context, env Environment, job Job, o search.Options) error {
	bar := NewProgress(r.progress, job.Name+", seeds", o.Runs)
	o.Progress = bar.Step
	swept, err := search.Sweep(ctx, job.Scenario, o)
	if bar.Close(); err != nil {
		return fmt.Errorf("%s: %w", job.Name, err)
	}
	worst := job.withSeed(swept.Worst)
	if swept.Broken != "" {
		fmt.Fprintf(r.progress, "Seed %d broke %s. Shrinking it.\n", worst.Seed, swept.Broken)
		s, err := search.Shrink(ctx, worst.Clone(), swept.Broken, sim.Options{Ledger: o.Ledgers[0], Announce: o.Announce})
		if err != nil {
			return err
		}
		s.Name, s.About = swept.Broken+"-shrunk", fmt.Sprintf("Shrunk from seed %d of %s, which broke %s.", worst.Seed, job.Name, swept.Broken)
		if err := r.reportShrunk(ctx, env, o.Ledgers[0], s, swept.Broken, fmt.Sprint("under seed ", worst.Seed)); err != nil {
			return err
		}
	}
	_, _, err = r.runJob(ctx, env, worst, o.Ledgers[0])
	swept.Totals.Replay = strings.Replace(r.replayCommand(env, job), " --seed ", fmt.Sprintf(" --seeds %d --seed ", o.Runs), 1)
	r.Add(swept.Totals, nil)
	return err
}
