package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// action is how this world carries out one kind of fault. Each part is optional.
type action struct {
	// onProcess acts on an instance when the fault begins, and returns what ends that.
	onProcess func(w *world, instance int) (heal func() error)
	// onQuery acts on each call to the database that the fault meets.
	onQuery func(*queryOutcome, hit)
	// These are the states of an instance's links while the fault is on.
	fromTills, toWallet, toNeighbours linkState
}

// actions has a row for every kind of fault that a world injects.
var actions = map[fault.Kind]action{
	fault.WalletOutage:      {toWallet: refusing},
	fault.NeighboursOutage:  {toNeighbours: refusing},
	fault.LedgerLatency:     {onQuery: (*queryOutcome).delay},
	fault.LedgerOutage:      {onQuery: (*queryOutcome).cut},
	fault.LedgerLoseAck:     {onQuery: (*queryOutcome).loseAck},
	fault.LedgerSilence:     {onQuery: (*queryOutcome).silence},
	fault.ServiceDisconnect: {onQuery: (*queryOutcome).crash, toWallet: refusing},
	fault.LedgerReadOnly:    {onQuery: (*queryOutcome).refuseWrite},
	fault.LedgerRestart:     {onQuery: (*queryOutcome).crash},
	fault.LedgerFailover:    {onQuery: (*queryOutcome).failOver},
	fault.ServiceKill:       {onProcess: (*world).killInstance},
	fault.ServicePause:      {onProcess: (*world).pause},
	fault.ServiceRestart:    {onProcess: (*world).restartInstance},
	fault.ServicePartition:  {onQuery: (*queryOutcome).drop, fromTills: silent, toWallet: silent, toNeighbours: silent},
}

// linkState is what becomes of a request on a link. When faults overlap, the greatest state applies.
type linkState int

const (
	working  linkState = iota
	silent             // The request is lost, and its sender is told nothing.
	refusing           // The sender gets no connection.
)

// injection is a fault that has begun.
type injection struct {
	*scenarios.Fault
	index int // in the scenario
	began time.Time
	span  time.Duration // over which its values ramp
}

// Inject implements chaos.World. It never waits, since a trigger calls it from inside an instance.
func (w *world) Inject(_ context.Context, i int, f scenarios.Fault) (func(context.Context) error, error) {
	act, known := actions[f.Kind]
	if !known {
		return nil, fmt.Errorf("the simulated world has no action for %s", f.Kind)
	}
	var heals []func() error
	for instance := 1; instance < len(w.processes); instance++ {
		if act.onProcess != nil && (f.Instance == 0 || f.Instance == instance) {
			heals = append(heals, act.onProcess(w, instance))
		}
	}
	w.state.Lock()
	defer w.state.Unlock()
	injected := &injection{&f, i, time.Now(), w.Scenario.Span(&f)}
	w.faults = append(w.faults, injected)
	return func(context.Context) error {
		w.state.Lock()
		w.faults = slices.DeleteFunc(w.faults, func(other *injection) bool { return other == injected })
		w.state.Unlock()
		for _, heal := range heals {
			if err := heal(); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// faultsOn lists the faults that are on for an instance.
func (w *world) faultsOn(instance int) (faults []*injection) {
	w.state.Lock()
	defer w.state.Unlock()
	for _, f := range w.faults {
		if f.Instance == 0 || f.Instance == instance {
			faults = append(faults, f)
		}
	}
	return faults
}

// linkSelector picks one of an action's link states.
type linkSelector func(action) linkState

func fromTills(a action) linkState    { return a.fromTills }
func toWallet(a action) linkState     { return a.toWallet }
func toNeighbours(a action) linkState { return a.toNeighbours }

// stateOf is the state of one of an instance's links, and the index of the fault that has put it in that state.
func (w *world) stateOf(instance int, l linkSelector) (state linkState, cause int) {
	for _, f := range w.faultsOn(instance) {
		if next := l(actions[f.Kind]); next > state {
			state, cause = next, f.index
		}
	}
	return state, cause
}
