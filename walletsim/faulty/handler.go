package faulty

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
	"safeledger/walletsim/internal/wire"
)

const (
	defaultTimeout = time.Minute
	maxBodyBytes   = 1 << 20 // of a request or a reply that passes through a Handler
)

// Options are a Handler's settings.
type Options struct {
	Seed uint64
	// Abandon drops a request whose caller leaves while the request waits out a latency or a
	// bottleneck. Otherwise the request still goes to the wallet.
	Abandon bool
	// Timeout is how long the wallet may take over one request. Zero means a minute.
	Timeout time.Duration
}

// Handler injects faults into the requests to a wallet, and keeps a journal of those requests.
// A request that is not of the wallet API passes through, without faults or a journal entry.
type Handler struct {
	wallet  http.Handler
	options Options
	start   time.Time
	open    context.Context // ends when the handler is closed
	close   context.CancelFunc

	mu        sync.Mutex
	injector  *Injector
	journal   journal
	forwarded []forwarded
	busy      int
}

// call is one API request, from its receipt to its reply.
type call struct {
	request wire.Request
	effects Effects
	entry   history.Entry // Handler.mu guards it.

	done     chan struct{} // closed once the call is in the journal and the fields below are set
	reply    wire.Reply    // the true reply
	response *response     // the wallet's own response; nil if the request never went there
}

// New returns a Handler in front of wallet. It has no faults until Set is called.
func New(wallet http.Handler, options Options) *Handler {
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	h := &Handler{wallet: wallet, options: options, start: time.Now(), injector: NewInjector(options.Seed), journal: newJournal()}
	h.open, h.close = context.WithCancel(context.Background())
	return h
}

// Close cuts off every caller that is still waiting, and drops the requests that are still
// delayed. The journal stays readable.
func (h *Handler) Close() { h.close() }

// Set replaces the present faults. Requests already delayed still land.
func (h *Handler) Set(faults []Fault) error {
	for _, f := range faults {
		if err := cmp.Or(f.Validate(), checkPossibleFromOutside(f)); err != nil {
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.injector.Set(faults)
	return nil
}

// checkPossibleFromOutside refuses short holds. Lowering ttlSeconds on the way would not do,
// because the wallet would refuse a retry with another ttlSeconds as a reused reference.
func checkPossibleFromOutside(f Fault) error {
	if f.kind() == fault.WalletShortHolds {
		return fmt.Errorf("%s changes the wallet's own books, so it cannot be injected from outside: use the simulated wallet", f.Kind)
	}
	return nil
}

// Busy counts the requests that are delayed or at the wallet, and so not yet in the journal.
func (h *Handler) Busy() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.busy
}

// Journal returns an entry for each request that has ended, with times as offsets from origin.
// The entries are in the order in which the wallet's replies arrived. A request to which the
// wallet gave no reply that the API lists has the result "UNKNOWN", until Audit has settled it.
func (h *Handler) Journal(origin time.Time) []history.Entry {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.journal.snapshot(h.start.Sub(origin))
}

// ServeHTTP serves the wallet API. Where a fault loses the reply it writes nothing, and either
// waits for the caller to leave or panics with http.ErrAbortHandler, which a server turns into
// a broken connection.
func (h *Handler) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	for _, f := range Forced(ctx) {
		if err := checkPossibleFromOutside(f); err != nil {
			http.Error(rw, err.Error(), http.StatusNotImplemented)
			return
		}
	}
	body, err := io.ReadAll(http.MaxBytesReader(rw, cmp.Or[io.ReadCloser](r.Body, http.NoBody), maxBodyBytes))
	if err != nil {
		http.Error(rw, "reading the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	request, ofAPI := wire.ReadRequest(withBody(r, body))
	if !ofAPI {
		h.wallet.ServeHTTP(rw, withBody(r, body))
		return
	}
	c := h.receive(request, Forced(ctx))
	go h.land(c, withBody(r, body)) // The request may land after its caller has left.

	if !h.await(ctx, c, c.done) {
		return
	}
	if c.response != nil && !c.effects.SpoilsReply() {
		c.response.copyTo(rw)
	} else if !c.effects.Reply(rw, c.reply) {
		h.await(ctx, c, nil)
	}
}

// withBody returns a copy of r that has a fresh reader of body.
func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r
}

// receive starts a call's journal entry, and draws its faults.
func (h *Handler) receive(request wire.Request, forced []Fault) *call {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.begin(request)
	target := Target{Route: request.Route, Account: c.entry.Account, Reference: c.entry.Reference, HoldID: request.HoldID}
	c.effects = h.injector.Draw(target, forced, c.entry.ReceivedAt)
	c.entry.Faults, c.entry.Unclear = c.effects.FaultIDs, c.effects.SpoilsReply()
	return c
}

// begin makes a call that no fault has struck. The caller holds mu.
func (h *Handler) begin(request wire.Request) *call {
	h.busy++
	return &call{request: request, entry: h.journal.begin(request, time.Since(h.start)), done: make(chan struct{})}
}

// await waits for done, and reports whether the caller is still there. If the handler is
// closed, it breaks the connection.
func (h *Handler) await(caller context.Context, c *call, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-caller.Done():
	case <-h.open.Done():
	}
	if caller.Err() == nil && h.open.Err() == nil {
		return true
	}
	h.mu.Lock()
	c.entry.Unclear = true
	h.mu.Unlock()
	if caller.Err() == nil {
		panic(http.ErrAbortHandler)
	}
	return false
}

// land waits out a call's delay, gets its result from a fault or from the wallet, and writes it
// to the journal.
func (h *Handler) land(c *call, r *http.Request) {
	defer close(c.done)
	c.reply = wire.Reply{Route: c.request.Route, Result: c.effects.Result, Detail: c.request.InvalidReason}
	if !h.waitOutDelay(r.Context(), c.effects) {
		c.reply.Result = wire.Dropped
	} else if c.effects.Result == wire.Undecided {
		c.response = h.forward(r)
		c.reply = c.response.read(c.request.Route)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.journal.end(&c.entry, c.reply, time.Since(h.start))
	if c.response != nil {
		h.forwarded = append(h.forwarded, forwarded{len(h.journal.entries) - 1, c.request, c.reply, c.response.header.Get("Retry-After")})
	}
	h.busy--
}

// waitOutDelay returns false if the request is abandoned, or the handler closed, first.
func (h *Handler) waitOutDelay(caller context.Context, e Effects) bool {
	if e.Delay > 0 {
		var abandoned <-chan struct{}
		if h.options.Abandon && !e.NeverAbandoned {
			abandoned = caller.Done()
		}
		select {
		case <-time.After(e.Delay):
		case <-h.open.Done():
		case <-abandoned:
			return false
		}
	}
	return h.open.Err() == nil
}
