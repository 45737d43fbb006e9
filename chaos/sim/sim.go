// Package sim runs the unmodified service in virtual time, where a seed decides
// everything. Faults wrap the store and the transports.
//
// testing/synctest supplies the clock but does not order goroutines that wake
// at the same instant. So every call out of an instance first sleeps for a time
// derived from a hash of the call, and no two calls arrive at one instant.
//
// A bubble is synctest's word for the goroutines that share one virtual clock.
// Each run has a bubble of its own.
package sim

import (
	"context"
	"flag"
	"sync"
	"testing"
	"testing/synctest"

	"safeledger/chaos"
	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// Options vary a run without changing its history.
type Options struct {
	// Ledger, if set, runs the production SQL in place of the in-memory store.
	// It serves one run at a time.
	Ledger *Postgres
	// Mark, if set, is called for each log line of the service, with the line's message followed by its
	// operation and outcome. The search uses these marks to see which rare paths a run reached.
	Mark func(string)
}

// Run simulates s. It may be called from several goroutines at once.
func Run(ctx context.Context, s *scenarios.Scenario, o Options) (h *history.History, err error) {
	if o.Ledger != nil {
		if err := o.Ledger.reset(ctx); err != nil {
			return nil, err
		}
	}
	synctest.Test(testingT(), func(*testing.T) {
		// A channel from outside the bubble would keep virtual time from moving,
		// so the run gets a context of its own, and the world polls the caller's.
		inside, stop := context.WithCancelCause(context.Background())
		defer stop(nil)
		h, err = chaos.Run(inside, s, fault.Sim, func(_ context.Context, setup chaos.Setup) (chaos.World, error) {
			return build(setup, o, func() {
				if ctx.Err() != nil {
					stop(ctx.Err())
				}
			})
		})
	})
	return h, err
}

// testingT is the *testing.T that synctest requires. Outside `go test` only testing.Main makes one, so
// this starts a test that passes its own T out and never ends.
var testingT = sync.OnceValue(func() *testing.T {
	if testing.Testing() {
		return new(testing.T)
	}
	testing.Init()
	_ = flag.CommandLine.Parse(nil) // or testing would read the program's own arguments
	lent := make(chan *testing.T)
	go testing.Main(func(string, string) (bool, error) { return true, nil },
		[]testing.InternalTest{{Name: "sim", F: func(t *testing.T) { lent <- t; select {} }}}, nil, nil)
	return <-lent
})
