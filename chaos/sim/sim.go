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
	"errors"
	"flag"
	"fmt"
	"sync"
	"testing"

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
	// Announce, if set, is told of each run.
	Announce Announcer
	// Notes keeps the service's log, and the code behind each of its calls and commits. A search does without, for speed.
	Notes bool

	transcript *transcript // If it is set, it receives the calls on the in-memory store.
}

// Announcer is called as a run begins, and what it returns is called as the run ends. A supervisor
// learns in this way which scenarios were running when the process crashed.
type Announcer func(s *scenarios.Scenario, onPostgres bool) (ended func())

// Run simulates s. It may be called from several goroutines at once. If virtual time stops moving, it
// returns ErrStuck, and the run's goroutines are left behind.
func Run(ctx context.Context, s *scenarios.Scenario, o Options) (*history.History, error) {
	if o.Announce != nil {
		defer o.Announce(s, o.Ledger != nil)()
	}
	dog := &watchdog{patience: patience}
	if o.Ledger != nil {
		if err := o.Ledger.reset(ctx, dog); err != nil {
			return nil, err
		}
	}
	var h *history.History
	err := dog.guard(ctx, func() (err error) {
		// A channel from outside the bubble would keep virtual time from moving,
		// so the run gets a context of its own, and the world polls the caller's.
		inside, stop := context.WithCancelCause(context.Background())
		defer stop(nil)
		h, err = chaos.Run(inside, s, fault.Sim, func(_ context.Context, setup chaos.Setup) (chaos.World, error) {
			// The world calls this function at regular intervals of virtual time.
			return build(setup, o, func() {
				dog.noteProgress()
				if ctx.Err() != nil {
					stop(ctx.Err())
				}
			})
		})
		return err
	})
	if errors.Is(err, ErrStuck) {
		err = fmt.Errorf("%w\nThe stuck scenario:\n\n%s", err, s.YAML())
	}
	if err != nil {
		return nil, err
	}
	return h, nil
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
