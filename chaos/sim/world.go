package sim

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/chaos"
	"safeledger/service/ledger"
	"safeledger/service/resilience"
	"safeledger/walletsim"
)

// world implements chaos.World.
type world struct {
	chaos.Setup
	scheduler
	options         Options
	checkCancelled  func() // stops the run if the caller's context has ended
	wallet          *walletsim.Wallet
	database        database
	triggers        *triggers
	handlers        sync.WaitGroup
	idleConnections chan func()
	closed          chan struct{}
	startFlaws      []string       // They are found before the run has a clock to record them by.
	steps           atomic.Int64   // that the traces have recorded
	running         sync.WaitGroup // every process, and every call that outlives its caller

	state      sync.Mutex
	processes  []*process // by instance, from 1; nil while the instance is down
	outages    []int      // how many faults keep each instance down
	faults     []*injection
	traces     []*trace          // of every process that there has been
	walletKeys map[uint64]string // the Idempotency-Key of each request about a hold, by the request's hash
}

func build(setup chaos.Setup, o Options, checkCancelled func()) (chaos.World, error) {
	s := setup.Scenario
	w := &world{
		Setup: setup, options: o, checkCancelled: checkCancelled, scheduler: scheduler{seed: s.Seed, arrivals: map[int64]arrival{}}, closed: make(chan struct{}),
		idleConnections: make(chan func()),
		processes:       make([]*process, s.Instances+1), outages: make([]int, s.Instances+1), walletKeys: map[uint64]string{},
	}
	offset := s.ClockOffset()
	clock := func() time.Time { return time.Now().Add(offset) }
	w.database = inMemory(clock, o.transcript)
	if o.Ledger != nil {
		w.database = o.Ledger.withClock(clock)
	}
	w.triggers = newTriggers(w)
	if s.Tills.Quirks {
		w.trySlips()
	}
	var err error
	if w.wallet, err = walletsim.New(setup.Wallet); err != nil {
		return nil, err
	}
	err = setup.Prepare(context.Background(), w.database)
	for instance := 1; instance <= s.Instances && err == nil; instance++ {
		err = w.boot(instance)
	}
	if err != nil {
		_ = w.Close()
		return nil, err
	}
	return w, nil
}

func (w *world) Tills() http.RoundTripper  { return tillTransport{w} }
func (w *world) URL(instance int) string   { return "http://" + strconv.Itoa(instance) }
func (w *world) Wallet() walletsim.Control { return w.wallet }
func (w *world) Ledger() ledger.Admin      { return w.database }

func (w *world) Desk() chaos.Desk { return desk{w.database} }

func (w *world) OpenBreakers(context.Context) (open int) {
	w.checkCancelled() // The runner calls this method regularly, so the checks are made here.
	if w.steps.Load() > maxSteps {
		w.endTraces(false)
	}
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
	time.Sleep(time.Second) // A stopped relay does not wait for its cancelled deliveries, and a bubble must end empty.
	return nil
}
