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
	onQuery func(*queryFate, hit)
	// These are the states of an instance's links while the fault is on.
	fromTills, toWallet, toNeighbours linkState
}

// actions has a row for every kind of fault that a world injects.
var actions = map[fault.Kind]action{
	fault.WalletOutage:     {toWallet: refusing},
	fault.LedgerLatency:    {onQuery: (*queryFate).delay},
	fault.LedgerOutage:     {onQuery: (*queryFate).cut},
	fault.LedgerLoseAck:    {onQuery: (*queryFate).loseAck},
	fault.LedgerReadOnly:   {onQuery: (*queryFate).refuseWrite},
	fault.LedgerRestart:    {onQuery: (*queryFate).crash},
	fault.LedgerFailover:   {onQuery: (*queryFate).crash},
	fault.ServiceKill:      {onProcess: (*world).killInstance},
	fault.ServicePause:     {onProcess: (*world).pause},
	fault.ServiceRestart:   {onProcess: (*world).restartInstance},
	fault.ServicePartition: {onQuery: (*queryFate).swallow, fromTills: silent, toWallet: silent, toNeighbours: silent},
}

// linkState is what becomes of a request on a link. Of several, the greatest prevails.
type linkState int

const (
	working  linkState = iota
	silent             // The request is lost, and its sender is told nothing.
	refusing           // The sender gets no connection.
)

// Inject never waits, since a trigger calls it from inside an instance.
func (w *world) Inject(_ context.Context, f scenarios.Fault) (func(context.Context) error, error) {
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
	w.faults = append(w.faults, &f)
	return func(context.Context) error {
		w.state.Lock()
		w.faults = slices.DeleteFunc(w.faults, func(other *scenarios.Fault) bool { return other == &f })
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
func (w *world) faultsOn(instance int) (faults []*scenarios.Fault) {
	w.state.Lock()
	defer w.state.Unlock()
	for _, f := range w.faults {
		if f.Instance == 0 || f.Instance == instance {
			faults = append(faults, f)
		}
	}
	return faults
}

// link picks one of an action's link states.
type link func(action) linkState

func fromTills(a action) linkState    { return a.fromTills }
func toWallet(a action) linkState     { return a.toWallet }
func toNeighbours(a action) linkState { return a.toNeighbours }

// stateOf is the state of one of an instance's links.
func (w *world) stateOf(instance int, l link) linkState {
	state := working
	for _, f := range w.faultsOn(instance) {
		state = max(state, l(actions[f.Kind]))
	}
	return state
}

// hit is one fault meeting one query.
type hit struct {
	*scenarios.Fault
	onlyReads bool
	when      string // "before" or "after" the query's effect if the fault was aimed at it, and otherwise empty
	luck      uint64 // a hash of the query, whose bits settle what the fault leaves to chance
}

// These chances read different bits of the hash, and hold only for a fault that was not aimed.
func (h hit) oneInTwo() bool     { return h.when == "" && h.luck&0b10 == 0 }
func (h hit) oneInSixteen() bool { return h.when == "" && h.luck&0b1111 == 0 }

// meetsSilence holds for one failure in four: the connection is not closed, so the caller has to time out.
func (h hit) meetsSilence() bool { return h.luck&0b11_0000 == 0 }

// withinShare takes the hash's top 53 bits as a fraction.
func (h hit) withinShare() bool { return float64(h.luck>>11)/(1<<53) < float64(h.Share) }

// queryFate is the sum of what the faults do to one query.
type queryFate struct {
	refused, unacknowledged, silent bool
	delayBefore, delayAfter         time.Duration
}

func (q *queryFate) add(h hit) {
	if act := actions[h.Kind].onQuery; act != nil {
		act(q, h)
	}
}

func (q *queryFate) delay(h hit) {
	if h.when == "after" || h.oneInTwo() {
		q.delayAfter += h.Delay
	} else {
		q.delayBefore += h.Delay
	}
}

// cut fails the query before its effect, unless it was aimed at the moment after.
func (q *queryFate) cut(h hit) { q.fail(h, h.when == "after") }

// crash also catches some queries just after their commit.
func (q *queryFate) crash(h hit) { q.fail(h, h.when == "after" || h.oneInSixteen()) }

func (q *queryFate) fail(h hit, afterEffect bool) {
	if afterEffect {
		q.unacknowledged = true
	} else {
		q.refused = true
	}
	q.silent = q.silent || h.when == "" && h.meetsSilence()
}

func (q *queryFate) loseAck(h hit) {
	if h.when != "" || h.withinShare() {
		q.unacknowledged, q.silent = true, q.silent || h.meetsSilence()
	}
}

func (q *queryFate) refuseWrite(h hit) { q.refused = q.refused || !h.onlyReads }

func (q *queryFate) swallow(hit) { q.refused, q.silent = true, true }
