package sim

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/invariants/history"
	"safeledger/service"
)

var errKilled = errors.New("the process was killed")

// process is an instance from one start until it is killed or stopped. A goroutine cannot be killed or
// frozen, so a dead process runs on with every call failing and having no effect, and a paused one
// stops at its next call.
type process struct {
	*world
	instance int
	service  *service.Service
	trace    *trace
	stopWork context.CancelFunc
	requests sync.WaitGroup
	dead     atomic.Bool
	died     chan struct{}

	// world.state guards these.
	ready   bool
	pauses  int
	resumed chan struct{} // nil unless paused

	randomMu sync.Mutex
	drawnAt  int64  // the instant of the latest random number, in Unix nanoseconds
	drawn    uint64 // how many were drawn at that instant
}

func (w *world) boot(instance int) error {
	p := &process{world: w, instance: instance, died: make(chan struct{})}
	p.trace = &trace{born: time.Now(), steps: &w.steps, record: history.Process{Instance: instance}}
	var err error
	p.service, err = service.New(service.Config{
		Settings: w.Settings, Wiring: w.wiring(instance), Store: tracedStore{store{p}}, WalletTransport: walletTransport{p}, Transport: neighbourTransport{p},
		Random: p.random, Log: slog.New(logInspector{process: p}),
	})
	if err != nil {
		return err
	}
	var ctx context.Context
	ctx, p.stopWork = context.WithCancel(context.Background())
	w.state.Lock()
	w.processes[instance], w.traces = p, append(w.traces, p.trace)
	w.state.Unlock()
	w.running.Go(p.service.Start(ctx))
	w.state.Lock()
	p.ready = true
	w.state.Unlock()
	return nil
}

// serving is the instance's process, if it accepts connections.
func (w *world) serving(instance int) *process {
	w.state.Lock()
	defer w.state.Unlock()
	if p := w.processes[instance]; p != nil && p.ready {
		return p
	}
	return nil
}

// takeDown keeps an instance from new requests, and returns its process if it had one.
func (w *world) takeDown(instance int) *process {
	w.state.Lock()
	defer w.state.Unlock()
	p := w.processes[instance]
	w.processes[instance] = nil
	w.outages[instance]++
	return p
}

// bringUp undoes one takeDown, and starts the instance unless another fault still keeps it down.
func (w *world) bringUp(instance int) error {
	w.state.Lock()
	w.outages[instance]--
	down := w.outages[instance] > 0
	w.state.Unlock()
	if down {
		return nil
	}
	return w.boot(instance)
}

func (w *world) killInstance(instance int) (heal func() error) {
	if p := w.takeDown(instance); p != nil {
		p.kill()
	}
	return func() error { return w.bringUp(instance) }
}

func (w *world) restartInstance(instance int) (heal func() error) {
	if p := w.takeDown(instance); p != nil {
		w.running.Go(p.drain)
	}
	return func() error { return w.bringUp(instance) }
}

func (p *process) kill() {
	p.trace.end(false)
	p.dead.Store(true)
	close(p.died)
	p.stopWork()
}

// drain simulates SIGTERM: the requests under way are answered, and then the work stops.
func (p *process) drain() {
	p.requests.Wait()
	p.travel(p.callID(p.instance, "drain", 0))
	p.trace.end(false)
	p.stopWork()
}

func (w *world) pause(instance int) (resume func() error) {
	w.state.Lock()
	defer w.state.Unlock()
	p := w.processes[instance]
	if p == nil {
		return func() error { return nil }
	}
	p.pauses++
	if p.pauses == 1 {
		p.resumed = make(chan struct{})
	}
	return func() error {
		w.state.Lock()
		defer w.state.Unlock()
		p.pauses--
		if p.pauses == 0 {
			close(p.resumed)
			p.resumed = nil
		}
		return nil
	}
}

// waitUntilRunning waits out a pause, and reports whether the process is alive.
func (p *process) waitUntilRunning(call uint64) bool {
	for !p.dead.Load() {
		p.state.Lock()
		resumed := p.resumed
		p.state.Unlock()
		if resumed == nil {
			return true
		}
		select {
		case <-resumed:
		case <-p.died:
		case <-p.closed:
			return false
		}
		p.travel(call)
	}
	return false
}

// random depends on the instant and not on earlier draws, so that taking one
// sale out of a scenario leaves the others' ids and backoffs much as they were.
func (p *process) random() uint64 {
	p.randomMu.Lock()
	defer p.randomMu.Unlock()
	if now := time.Now().UnixNano(); now != p.drawnAt {
		p.drawnAt, p.drawn = now, 0
	}
	p.drawn++
	return p.callID(p.instance, "random", p.drawn)
}
