package sim

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/service"
	"safeledger/service/settings"
)

var errKilled = errors.New("the process was killed")

// process is one life of an instance. A goroutine cannot be killed or frozen,
// so a dead process runs on with every call failing and having no effect, and
// a paused one stops at its next call.
type process struct {
	*world
	instance int
	service  *service.Service
	stopWork context.CancelFunc
	requests sync.WaitGroup
	dead     atomic.Bool
	died     chan struct{}

	// Under world.state.
	ready  bool
	pauses int
	thawed chan struct{} // nil unless paused

	draws   sync.Mutex
	drawnAt int64
	drawn   uint64
}

func (w *world) boot(instance int) error {
	p := &process{world: w, instance: instance, died: make(chan struct{})}
	wiring := settings.Wiring{WalletURL: "http://wallet", Instance: strconv.Itoa(instance)}
	for name, url := range map[string]*string{"fraud": &wiring.FraudURL, "notify": &wiring.NotifyURL, "sink": &wiring.OutboxURL} {
		if w.Scenario.Uses(name) {
			*url = "http://neighbours/" + name
		}
	}
	var err error
	p.service, err = service.New(service.Config{
		Settings: w.Settings, Wiring: wiring, Store: store{p}, WalletTransport: walletLink{p}, Transport: neighbourLink{p},
		Random: p.random, Log: slog.New(marker{p}),
	})
	if err != nil {
		return err
	}
	var ctx context.Context
	ctx, p.stopWork = context.WithCancel(context.Background())
	w.state.Lock()
	w.processes[instance] = p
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
	p.dead.Store(true)
	close(p.died)
	p.stopWork()
}

// drain is SIGTERM: the requests in hand are answered, and then the work stops.
func (p *process) drain() {
	p.requests.Wait()
	p.travel(p.callID(p.instance, "drain", 0))
	p.stopWork()
}

func (w *world) pause(instance int) (resume func() error) {
	w.state.Lock()
	defer w.state.Unlock()
	p := w.processes[instance]
	if p == nil {
		return func() error { return nil }
	}
	if p.pauses++; p.pauses == 1 {
		p.thawed = make(chan struct{})
	}
	return func() error {
		w.state.Lock()
		defer w.state.Unlock()
		if p.pauses--; p.pauses == 0 {
			close(p.thawed)
			p.thawed = nil
		}
		return nil
	}
}

// awake waits out a pause, and reports whether the process is alive.
func (p *process) awake(call uint64) bool {
	for !p.dead.Load() {
		p.state.Lock()
		thawed := p.thawed
		p.state.Unlock()
		if thawed == nil {
			return true
		}
		select {
		case <-thawed:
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
	p.draws.Lock()
	defer p.draws.Unlock()
	if now := time.Now().UnixNano(); now != p.drawnAt {
		p.drawnAt, p.drawn = now, 0
	}
	p.drawn++
	return p.callID(p.instance, "random", p.drawn)
}

// marker turns the service's log into marks.
type marker struct{ *process }

func (m marker) Enabled(context.Context, slog.Level) bool {
	return m.options.Mark != nil && !m.dead.Load()
}
func (m marker) WithAttrs([]slog.Attr) slog.Handler { return m }
func (m marker) WithGroup(string) slog.Handler      { return m }

func (m marker) Handle(_ context.Context, r slog.Record) error {
	mark := r.Message
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == "operation" || a.Key == "outcome" {
			mark += " " + a.Value.String()
		}
		return true
	})
	m.state.Lock()
	defer m.state.Unlock()
	m.options.Mark(mark)
	return nil
}
