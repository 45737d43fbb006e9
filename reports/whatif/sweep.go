package whatif

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos/sim"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/exposure"
)

// ViolationError ends a sweep: figures from a service that breaks an invariant mean nothing.
type ViolationError struct {
	Check   verdict.Check
	History *history.History
}

func (v *ViolationError) Error() string { return "the run broke the invariant " + v.Check.Name }

// Runs is how many simulations a sweep takes.
func (a *Assumptions) Runs() int { return len(a.Settings()) * a.Seeds * len(a.Outages) }

// Sweep simulates every setting under every seed and outage, on all cores. All
// settings meet the same customers, so they differ by their limits and not by
// chance. progress is called after each run, one call at a time.
func (a *Assumptions) Sweep(ctx context.Context, progress func()) (Sweep, error) {
	sweep := Sweep{Currency: a.Currency, Outages: len(a.Outages), Budget: a.LossBudget, Assumptions: a.Facts()}
	for _, setting := range a.Settings() {
		sweep.Trials = append(sweep.Trials, Trial{Setting: setting, Outcomes: make([]Outcome, a.Seeds)})
	}
	runs, running := errgroup.WithContext(ctx)
	runs.SetLimit(runtime.GOMAXPROCS(0))
	var mu sync.Mutex
	total := a.Runs()
	for n := 0; n < total && running.Err() == nil; n++ {
		// n counts through the settings first, then the seeds, then the outages.
		trial := sweep.Trials[n%len(sweep.Trials)]
		seed := n / len(sweep.Trials) % a.Seeds
		outage := n / len(sweep.Trials) / a.Seeds
		runs.Go(func() error {
			h, err := a.simulate(running, trial.Setting, outage, seed+1)
			if err != nil {
				return fmt.Errorf("simulating outage %d with seed %d and %+v: %w", outage+1, seed+1, trial.Setting, err)
			}
			books := exposure.Books(&h.Ledger, exposure.Whole(h))
			mu.Lock()
			defer mu.Unlock()
			addBooks(books, &trial.Outcomes[seed])
			progress()
			return nil
		})
	}
	if err := runs.Wait(); err != nil {
		return Sweep{}, err
	}
	return sweep, ctx.Err()
}

func (a *Assumptions) simulate(ctx context.Context, setting Setting, outage, seed int) (*history.History, error) {
	s := a.scenario(outage, seed)
	s.Switches = setting.Switches(a.Currency)
	if err := s.Complete(); err != nil {
		return nil, err
	}
	h, err := sim.Run(ctx, s, sim.Options{})
	if err != nil {
		return nil, err
	}
	for _, check := range invariants.Judge(h) {
		if check.Verdict == verdict.Fail {
			return nil, &ViolationError{check, h}
		}
	}
	return h, nil
}

// addBooks adds a run's figures to an outcome. What is still outstanding at the end of the run
// counts as lost.
func addBooks(books []*exposure.Book, into *Outcome) {
	for _, b := range books {
		into.AtStake += b.Approved.Amount + b.AllDeclined().Amount
		into.Saved += b.ByStatus[exposure.Recovered].Amount
		into.SavedSales += b.ByStatus[exposure.Recovered].Count
		into.Lost += b.Lost() + b.ByStatus[exposure.Outstanding].Amount
	}
}
