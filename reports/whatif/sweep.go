package whatif

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Seeds count from 1 for choosing a setting, and from here for measuring it.
const firstMeasuringSeed = 1_000_001

// salesInMemory bounds the crowds that are in memory at once, whatever the number of cores.
const salesInMemory = 2 * MaxSales

// Trial is one setting's outcomes, one for each seed. Each adds up all the outages.
type Trial struct {
	Setting
	Choosing  []Outcome
	Measuring []Outcome // These play no part in the choice.
}

// Runs is how many times a sweep reports progress.
func (a *Assumptions) Runs() int { return 2 * a.SeedsUsed() }

// Sweep tries every setting under every seed and outage, on all cores. The trials are in the order
// of Settings. progress may be called from several goroutines at once.
func (a *Assumptions) Sweep(ctx context.Context, progress func()) ([]Trial, error) {
	settings := a.Settings()
	choosing := a.outcomes(ctx, settings, 1, a.SeedsUsed(), progress)
	measuring := a.outcomes(ctx, settings, firstMeasuringSeed, a.SeedsUsed(), progress)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	trials := make([]Trial, len(settings))
	for i, setting := range settings {
		trials[i] = Trial{setting, choosing[i], measuring[i]}
	}
	return trials, nil
}

// outcomes is indexed by setting, and then by seed from firstSeed. It is incomplete if ctx ends.
func (a *Assumptions) outcomes(ctx context.Context, settings []Setting, firstSeed, seeds int, progress func()) [][]Outcome {
	all := make([][]Outcome, len(settings))
	for i := range all {
		all[i] = make([]Outcome, seeds)
	}
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), max(salesInMemory/(a.mostSales(slices.Max(a.Outages))+1), 1)) {
		workers.Go(func() {
			var l lender
			for n := int(taken.Add(1)) - 1; n < seeds && ctx.Err() == nil; n = int(taken.Add(1)) - 1 {
				totals := make([]Outcome, len(settings))
				for outage := 0; outage < len(a.Outages) && ctx.Err() == nil; outage++ {
					l.meet(a, outage, firstSeed+n)
					l.lendAll(settings, totals)
				}
				for i, total := range totals {
					all[i][n] = total
				}
				progress()
			}
		})
	}
	workers.Wait()
	return all
}

// meet gives the lender the crowd of one outage and seed.
func (l *lender) meet(a *Assumptions, outage, seed int) {
	// Neighbouring seeds are first scattered, so that their streams have nothing in common.
	scatter := rand.NewPCG(uint64(seed), uint64(outage))
	l.draw(a, a.Outages[outage], rand.New(rand.NewPCG(scatter.Uint64(), scatter.Uint64()))) //nolint:gosec // seeded on purpose
	l.prepare(a)
}

// mostSales is about the most that a crowd holds, the drainers' tries included.
func (a *Assumptions) mostSales(length time.Duration) int {
	sales := a.peakRate() * (length + min(longestRest, length+firstRest)).Seconds()
	return int(sales + min(sales, float64(a.Accounts))*float64(a.Drainers)*float64(a.DrainSales))
}
