// Package generated measures the harness with bugs that nobody chose. It runs the simulator against
// mechanical edits of the service, and reports the share that is caught and the edits that survive.
package generated

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos/mutants"
	"safeledger/chaos/mutants/edits"
	"safeledger/chaos/mutants/worker"
	"safeledger/internal/process"
)

// Packages lists the folders whose hand-written files are edited.
var Packages = []string{
	"service/api", "service/authorize", "service/followup", "service/outbox", "service/payment", "service/resilience", "service/wallet",
}

// Options say how to try the edits.
type Options struct {
	Checkout string
	Search   worker.Search
	// BuildEach builds every edit from its diff and runs all scenarios on it. It is far slower, and
	// serves to check a result of the shared build.
	BuildEach bool
	Progress  func() // called after each edit
}

// trials is the state of one TryAll.
type trials struct {
	Options
	dir       string // holds the builds
	program   string // the worker that has all edits compiled in
	scenarios []*baseline
	catches   catchCounts
}

// TryAll tries each edit, as many at a time as there are cores.
func TryAll(ctx context.Context, all []edits.Edit, o Options) (results Results, err error) {
	started := time.Now()
	results = Results{Seed: o.Search.Seed, SearchRuns: o.Search.Runs, Edits: make([]Result, len(all))}
	if len(all) == 0 {
		return results, nil
	}
	dir, remove, err := process.TempDir("", "edits")
	if err != nil {
		return results, err
	}
	defer func() { _ = remove() }()
	t := &trials{Options: o, dir: dir, catches: catchCounts{counts: map[catchKey]int{}}}
	if t.program, err = t.build(ctx, edits.Instrument(all)...); err != nil {
		return results, err
	}
	if t.scenarios, results.Unusable, err = runUnedited(ctx, t.program, o.Search); err != nil {
		return results, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, e := range all {
		group.Go(func() (err error) {
			if results.Edits[i], err = t.try(ctx, e, edits.Number(i)); err != nil {
				return fmt.Errorf("%s: %w", e.ID, err)
			}
			o.Progress()
			return nil
		})
	}
	err = group.Wait()
	results.Scenarios, results.WallSeconds = len(t.scenarios), time.Since(started).Seconds()
	return results, err
}

// build builds the worker, in a new folder, with some files rewritten.
func (t *trials) build(ctx context.Context, rewrites ...edits.Rewrite) (program string, err error) {
	dir, err := os.MkdirTemp(t.dir, "")
	if err != nil {
		return "", err
	}
	var patch mutants.Mutant
	for _, r := range rewrites {
		patch.Edits = append(patch.Edits, mutants.Edit{File: r.File, Old: r.Before, New: r.After})
	}
	return filepath.Join(dir, "editworker"), patch.Build(ctx, t.Checkout, dir, "./chaos/mutants/editworker")
}

// try finds out what becomes of one edit.
func (t *trials) try(ctx context.Context, e edits.Edit, number int) (result Result, err error) {
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	started := time.Now()
	result = Result{Edit: e, Diff: e.Diff(), Outcome: NeverReached}
	program, ownBuild := t.program, t.BuildEach || e.NeedsOwnBuild()
	if ownBuild {
		if program, err = t.build(ctx, e.Apply()); err != nil {
			return result, err
		}
		defer func() { _ = os.RemoveAll(filepath.Dir(program)) }()
	}
	var affected []*baseline
	for _, s := range t.scenarios {
		changes, reached := s.reach[number]
		if reached || e.NeedsOwnBuild() { // Nothing records whether a constant is used.
			result.Outcome = SameHistories
		}
		if changes || ownBuild {
			affected = append(affected, s)
		}
	}
	t.catches.sort(affected, e.File)
	err = t.runUntilCaught(ctx, program, number, affected, &result)
	result.WallSeconds = time.Since(started).Seconds()
	return result, err
}

// runUntilCaught runs the scenarios in order on an edited service, and notes in result what they show.
func (t *trials) runUntilCaught(ctx context.Context, program string, number int, scenarios []*baseline, result *Result) (err error) {
	var child *worker.Process
	for _, s := range scenarios {
		if child == nil {
			if child, err = worker.Start(program, number); err != nil {
				return err
			}
			defer child.Stop()
		}
		reply, err := child.Run(ctx, s.Scenario, s.cpuLimit())
		if err != nil {
			return err
		}
		result.Runs++
		switch outcome := Outcome(reply.Ending); {
		case outcome.isCatch():
			result.Caught, result.Outcome, result.Scenario, result.Detail = true, outcome, s.Name, reply.Detail
			t.catches.add(s, result.File)
			return nil
		case reply.Ending == worker.NoVerdict:
			result.Outcome, result.Scenario, result.Detail = JudgePassed, s.Name, "the run gave no verdict: "+reply.Detail
			child.Stop()
			child = nil
		case reply.Hash != s.hash && result.Outcome != JudgePassed:
			result.Outcome, result.Scenario = JudgePassed, s.Name
		}
	}
	return nil
}
