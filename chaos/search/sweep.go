package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos/sim"
	"safeledger/invariants"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
)

// Swept is what became of one scenario under many seeds.
type Swept struct {
	Totals verdict.Run
	// Worst is the first seed that broke an invariant or, if none did, the one with the worst verdict and the fewest approvals.
	Worst uint64
	// Broken is the invariant that it broke, if any. A missed objective does not count: that is a
	// share of all the sales, so a shrunk scenario would say nothing about it.
	Broken string
}

// outcome is what a sweep keeps of one run.
type outcome struct {
	seed     uint64
	verdict  verdict.Verdict
	broken   string
	approved float64
	p99      time.Duration
}

// Sweep simulates s under o.Runs seeds, from its own on, on as many goroutines as there are o.Ledgers.
func Sweep(ctx context.Context, s *scenarios.Scenario, o Options) (Swept, error) {
	started, runs := time.Now(), make([]verdict.Run, o.Runs)
	var taken atomic.Int64
	workers, working := errgroup.WithContext(ctx)
	for _, ledger := range o.Ledgers {
		workers.Go(func() error {
			for n := taken.Add(1) - 1; n < int64(o.Runs) && working.Err() == nil; n = taken.Add(1) - 1 {
				seeded := s.Clone()
				seeded.Seed += uint64(n)
				run, h, err := simulate(working, seeded, sim.Options{Ledger: ledger, Announce: o.Announce})
				if err != nil {
					return fmt.Errorf("seed %d: %w", seeded.Seed, err)
				}
				run.Measures = invariants.Measure(h)
				runs[n] = run
				o.Progress()
			}
			return working.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return Swept{}, err
	}
	swept := sumSweep(runs)
	swept.Totals.WallSeconds = time.Since(started).Seconds()
	return swept, nil
}

func sumSweep(runs []verdict.Run) Swept {
	first := runs[0]
	tally := newTally(Options{Seed: first.Seed})
	tally.Totals.Scenario, tally.Totals.Checks = fmt.Sprintf("%s under %d seeds", first.Scenario, len(runs)), nil
	for _, check := range first.Checks {
		tally.Totals.Checks = append(tally.Totals.Checks, verdict.Check{Name: check.Name, Verdict: verdict.Pass})
	}
	var outcomes []outcome
	for _, run := range runs {
		tally.add(run, fmt.Sprintf("with seed %d: ", run.Seed))
		outcomes = append(outcomes, outcomeOf(run))
	}
	tally.Totals.Checks = append(tally.Totals.Checks, spread(outcomes))
	tally.conclude(false)
	rank := map[verdict.Verdict]int{verdict.Fail: -2, verdict.Inconclusive: -1}
	worst := slices.MinFunc(outcomes, func(a, b outcome) int {
		return cmp.Or(rank[a.verdict]-rank[b.verdict], cmp.Compare(a.approved, b.approved), cmp.Compare(b.p99, a.p99))
	})
	if at := slices.IndexFunc(outcomes, func(o outcome) bool { return o.broken != "" }); at >= 0 {
		worst = outcomes[at]
	}
	return Swept{tally.Totals, worst.seed, worst.broken}
}

func outcomeOf(run verdict.Run) outcome {
	m := run.Measures
	o := outcome{seed: run.Seed, verdict: run.Verdict, approved: 1, p99: scenarios.MaxP99}
	o.broken = firstBroken(slices.DeleteFunc(slices.Clone(run.Checks), missesObjective), "")
	if m.Payable > 0 {
		o.approved = float64(m.PayableApproved) / float64(m.Payable)
	}
	if m.Latency.P99 != nil {
		o.p99 = time.Duration(*m.Latency.P99) * time.Millisecond
	}
	return o
}

// missesObjective tells a share that fell short, whose violation only repeats the check's note, from a single answer that was too late.
func missesObjective(c verdict.Check) bool {
	return invariants.IsObjective(c.Name) && len(c.Violations) > 0 && c.Violations[0].Message == c.Note
}

// spread says which seeds did not pass, and how much the tills' lot depends on the seed.
func spread(outcomes []outcome) verdict.Check {
	const listed = 5
	check := verdict.Check{Name: "seeds", Verdict: verdict.Pass, Examined: len(outcomes)}
	var approved []float64
	var p99 []time.Duration
	seeds := map[verdict.Verdict][]string{}
	for _, o := range outcomes {
		approved, p99 = append(approved, 100*o.approved), append(p99, o.p99)
		check.Verdict = check.Verdict.And(o.verdict)
		seeds[o.verdict] = append(seeds[o.verdict], fmt.Sprint(o.seed))
	}
	check.Note = fmt.Sprintf("approved from %.2f%% to %.2f%%, p99 from %s to %s", slices.Min(approved), slices.Max(approved), slices.Min(p99), slices.Max(p99))
	for _, v := range []verdict.Verdict{verdict.Fail, verdict.Inconclusive} {
		if n := len(seeds[v]); n > 0 {
			check.Note += fmt.Sprintf("; %s under %d of them, first %s", v, n, strings.Join(seeds[v][:min(n, listed)], ", "))
		}
	}
	return check
}
