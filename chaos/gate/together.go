package gate

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos"
	"safeledger/scenarios/fault"
)

// errCrowded says that a run was inconclusive on a machine that the runs beside it may have overloaded.
var errCrowded = errors.New("inconclusive beside other runs")

// Run runs and judges jobs, several at a time. A real run that overload has left inconclusive is run
// again at the end beside fewer others, and at last alone. One that has failed never is.
func (r *Runner) Run(ctx context.Context, env Environment, jobs []Job) error {
	workers := runtime.GOMAXPROCS(0)
	if env.World == fault.Live { // Live runs spend most of their time waiting.
		workers *= 2
	}
	ledgers, err := r.simLedgers(ctx, env.Postgres, min(workers, len(jobs)))
	if err != nil {
		return err
	}
	limitMemory(jobs)
	bar := NewProgress(r.progress, env.World+" scenarios", len(jobs))
	defer bar.Close()
	shareMachine := (env.World == fault.Live || env.World == fault.Docker) && env.Wallet == nil
	return thinOut(ctx, jobs, workers, func(ctx context.Context, job Job, worker int, crowded bool) error {
		env := env
		env.crowded = crowded && shareMachine
		if _, _, err := r.runJob(ctx, env, job, ledgers[worker]); err != nil {
			return fmt.Errorf("%s in the %s world: %w", job.Name, env.World, err)
		}
		bar.Step()
		return nil
	})
}

// thinOut runs jobs on several workers. Those that end with errCrowded are run again on half as many.
func thinOut(ctx context.Context, jobs []Job, workers int, run func(ctx context.Context, job Job, worker int, crowded bool) error) error {
	for workers = min(workers, len(jobs)); workers > 0; workers = min(workers/2, len(jobs)) {
		queue := make(chan Job, len(jobs))
		for _, job := range jobs {
			queue <- job
		}
		close(queue)
		jobs = nil
		var mu sync.Mutex
		group, ctx := errgroup.WithContext(ctx)
		for worker := range workers {
			group.Go(func() error {
				for job := range queue {
					if err := run(ctx, job, worker, workers > 1); errors.Is(err, errCrowded) {
						mu.Lock()
						jobs = append(jobs, job)
						mu.Unlock()
					} else if err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// starting has an element for each live world that is being built.
var starting = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

// inTurn keeps half of the cores for the worlds that are running, since a start takes all the CPU that it can get.
func inTurn(build chaos.Builder) chaos.Builder {
	return func(ctx context.Context, setup chaos.Setup) (chaos.World, error) {
		starting <- struct{}{}
		defer func() { <-starting }()
		return build(ctx, setup)
	}
}
