package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos/search"
	"safeledger/internal/container"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// A scenario of at most cheapMovements takes the production SQL about a second or less.
const cheapMovements = 500

// stage is one step of a gate.
type stage struct {
	name   string
	wanted bool
	run    func(context.Context) error
}

// Gate runs all that p asks for. The stages run one after
// another, so that no simulation starves a live run of its CPU. With failFast, a stage that fails is
// the last.
func (r *Runner) Gate(ctx context.Context, p *Policy, failFast bool) error {
	stages := onlyWanted(r.stages(p))
	for i, s := range stages {
		if failFast && r.failed.Load() {
			r.addNotRun("later stages", "not run, because of --fail-fast: "+names(stages[i:]))
			break
		}
		started := time.Now()
		if err := s.run(ctx); err != nil {
			return err
		}
		fmt.Fprintf(r.progress, "stage %d of %d, %s: %.0f s\n", i+1, len(stages), s.name, time.Since(started).Seconds())
	}
	return nil
}

func (r *Runner) stages(p *Policy) []stage {
	// The search on PostgreSQL goes on where the in-memory one ends. It is too short to be judged on its reach.
	inMemory := search.Options{Runs: p.Search.Runs, Sample: p.Search.Sample}
	onPostgres := search.Options{Runs: p.Search.PostgresRuns, Skip: p.Search.Runs, Sample: true, Postgres: true}
	return []stage{
		{"catalogue", p.Catalogue, r.runCatalogue},
		{"search", inMemory.Runs > 0, func(ctx context.Context) error { return r.searchSeeds(ctx, inMemory, p.Search.Seeds) }},
		{"catalogue on PostgreSQL", p.PostgresCatalogue, r.runCatalogueOnPostgres},
		{"search on PostgreSQL", onPostgres.Runs > 0, func(ctx context.Context) error { return r.searchSeeds(ctx, onPostgres, p.Search.Seeds) }},
		{"lines reached", inMemory.Runs > 0 && !inMemory.Sample, r.checkOwnLines},
		// The last two of these spend most of their time waiting.
		atOnce(stage{"conformance", p.Conformance, r.checkConformance}, stage{"contract", p.Contract, r.checkWallet},
			stage{"docker", len(p.Docker) > 0, func(ctx context.Context) error { return r.runInDocker(ctx, p.Docker) }}),
		{"live", len(p.Live) > 0, func(ctx context.Context) error { return r.runObjectives(ctx, fault.Live, p.Live) }},
		{"comparison", len(p.Compare.Scenarios) > 0, func(ctx context.Context) error { return r.runComparisons(ctx, p.Compare) }},
	}
}

// atOnce makes one stage of several, which then run at the same time.
func atOnce(stages ...stage) stage {
	stages = onlyWanted(stages)
	return stage{names(stages), len(stages) > 0, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, s := range stages {
			group.Go(func() error { return s.run(ctx) })
		}
		return group.Wait()
	}}
}

func onlyWanted(stages []stage) []stage {
	return slices.DeleteFunc(stages, func(s stage) bool { return !s.wanted })
}

func names(stages []stage) string {
	var all []string
	for _, s := range stages {
		all = append(all, s.name)
	}
	return strings.Join(all, ", ")
}

// simulatedJobs returns the regressions, and all of the catalogue that can be simulated.
func simulatedJobs() ([]Job, error) {
	regressions, regressionsErr := embedded(fault.Sim, scenarios.Regressions)
	catalogue, catalogueErr := Load(fault.Sim, nil)
	return append(regressions, catalogue...), errors.Join(regressionsErr, catalogueErr)
}

func (r *Runner) runCatalogue(ctx context.Context) error {
	jobs, err := simulatedJobs()
	if err != nil {
		return err
	}
	return r.Run(ctx, Environment{World: fault.Sim}, jobs)
}

func (r *Runner) runCatalogueOnPostgres(ctx context.Context) error {
	jobs, err := simulatedJobs()
	if err != nil {
		return err
	}
	jobs = slices.DeleteFunc(jobs, func(job Job) bool { return job.Movements() > cheapMovements })
	for _, job := range jobs {
		job.Name += "-postgres" // The report also has each one's run on the in-memory ledger.
	}
	return r.Run(ctx, Environment{World: fault.Sim, Postgres: true, rehearsed: true}, jobs)
}

func (r *Runner) searchSeeds(ctx context.Context, o search.Options, seeds []uint64) error {
	for _, o.Seed = range seeds {
		if _, err := r.search(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) runObjectives(ctx context.Context, world string, objectives []Objective) error {
	var all []Job
	for _, o := range objectives {
		jobs, err := Load(world, []string{o.Scenario})
		if err != nil {
			return err
		}
		expect := &jobs[0].Expect
		expect.DeadlineSLI = cmp.Or(o.DeadlineSLI, expect.DeadlineSLI)
		expect.Approved = cmp.Or(o.Approved, expect.Approved)
		expect.P99 = cmp.Or(o.P99, expect.P99)
		jobs[0].Changed = o.DeadlineSLI+o.Approved > 0 || o.P99 > 0
		all = append(all, jobs...)
	}
	return r.Run(ctx, Environment{World: world}, all)
}

// runInDocker runs scenarios in the docker world, or says in the report why this machine cannot.
func (r *Runner) runInDocker(ctx context.Context, objectives []Objective) error {
	group, err := container.Open(ctx)
	if err == nil {
		_, err = group.PostgresImage(r.PostgresImage)
		err = errors.Join(err, group.Close())
	}
	if err != nil {
		r.addNotRun("docker", "no real failover was run: "+err.Error())
		return ctx.Err()
	}
	return r.runObjectives(ctx, fault.Docker, objectives)
}
