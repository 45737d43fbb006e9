package sim

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/sim/memory"
	"safeledger/scenarios"
	"safeledger/service/ledger"
	"safeledger/service/resilience"
	"safeledger/walletsim"
)

// database is a ledger as both the service and the harness use it.
type database interface {
	ledger.Store
	ledger.Admin
}

// world implements chaos.World.
type world struct {
	chaos.Stage
	wires
	options  Options
	poll     func() // lets the caller stop the run
	wallet   *walletsim.Wallet
	database database
	triggers *triggers
	handlers sync.WaitGroup
	closed   chan struct{}
	running  sync.WaitGroup // every process, and every call that outlives its caller

	state     sync.Mutex
	processes []*process // of each instance; nil while it is down
	outages   []int      // how many faults keep each instance down
	faults    []*scenarios.Fault
}

func build(stage chaos.Stage, o Options, poll func()) (chaos.World, error) {
	s := stage.Scenario
	w := &world{
		Stage: stage, options: o, poll: poll, wires: wires{seed: s.Seed, arrivals: map[int64]arrival{}}, closed: make(chan struct{}),
		processes: make([]*process, s.Instances+1), outages: make([]int, s.Instances+1),
	}
	offset := s.ClockOffset()
	clock := func() time.Time { return time.Now().Add(offset) }
	if w.database = memory.New(clock); o.Ledger != nil {
		w.database = o.Ledger.at(clock)
	}
	w.triggers = newTriggers(w)
	var err error
	if w.wallet, err = walletsim.New(stage.Wallet); err != nil {
		return nil, err
	}
	err = stage.Prepare(context.Background(), w.database)
	for instance := 1; instance <= s.Instances && err == nil; instance++ {
		err = w.boot(instance)
	}
	if err != nil {
		_ = w.Close()
		return nil, err
	}
	return w, nil
}

func (w *world) Tills() http.RoundTripper  { return tillLink{w} }
func (w *world) URL(instance int) string   { return "http://" + strconv.Itoa(instance) }
func (w *world) Wallet() walletsim.Control { return w.wallet }
func (w *world) Ledger() ledger.Admin      { return w.database }

func (w *world) OpenBreakers(context.Context) (open int) {
	w.poll()
	for instance := range w.processes {
		if p := w.serving(instance); p != nil {
			if state, _ := p.service.TillsBreaker(); state != resilience.Closed {
				open++
			}
		}
	}
	return open
}

func (w *world) Close() error {
	for instance := range w.processes {
		if p := w.takeDown(instance); p != nil {
			p.kill()
		}
	}
	close(w.closed)
	w.wallet.Close()
	w.handlers.Wait()
	w.running.Wait()
	return nil
}

// Inject never waits, since a trigger calls it from inside an instance.
func (w *world) Inject(_ context.Context, f scenarios.Fault) (func(context.Context) error, error) {
	var heals []func() error
	for instance := 1; instance < len(w.processes); instance++ {
		if f.Instance != 0 && f.Instance != instance {
			continue
		}
		switch f.Kind {
		case scenarios.ServiceKill, scenarios.ServiceRestart:
			if p := w.takeDown(instance); p != nil && f.Kind == scenarios.ServiceKill {
				p.kill()
			} else if p != nil {
				w.running.Go(p.drain)
			}
			heals = append(heals, func() error { return w.bringUp(instance) })
		case scenarios.ServicePause:
			heals = append(heals, w.pause(instance))
		default:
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

// suffering lists the faults that are on for an instance.
func (w *world) suffering(instance int) (faults []*scenarios.Fault) {
	w.state.Lock()
	defer w.state.Unlock()
	for _, f := range w.faults {
		if f.Instance == 0 || f.Instance == instance {
			faults = append(faults, f)
		}
	}
	return faults
}

func (w *world) suffers(instance int, kind scenarios.Kind) bool {
	return slices.ContainsFunc(w.suffering(instance), func(f *scenarios.Fault) bool { return f.Kind == kind })
}
