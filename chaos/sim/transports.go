package sim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"testing/iotest"
	"time"

	"github.com/cespare/xxhash/v2"

	"safeledger/chaos"
	"safeledger/invariants/history"
	"safeledger/service/resilience"
	"safeledger/walletsim"
)

var errRefused = fmt.Errorf("%w: connection refused", resilience.ErrNotSent)

// tillTransport carries tills' requests to the instances.
type tillTransport struct{ *world }

func (t tillTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	instance, _ := strconv.Atoi(r.URL.Host) // world.URL makes the instance's number the host.
	call := t.callID(instance, r.URL.Path, xxhash.Sum64String(r.Header.Get("Idempotency-Key")+r.URL.RawQuery)+uint64(chaos.ErrandOf(r.Context()).Sale))
	t.travel(call)
	silence := func() (*http.Response, error) {
		time.Sleep(timeLeft(r.Context(), silenceTimeout))
		return nil, errConnection
	}
	link, _ := t.stateOf(instance, fromTills)
	if link == silent {
		return silence()
	}
	p := t.serving(instance)
	if p == nil || link == refusing {
		return nil, errRefused
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	// The handler has a goroutine of its own, since a till can hang up on it.
	replied := make(chan *http.Response, 1)
	p.requests.Add(1)
	t.onConnection(func() {
		defer p.requests.Done()
		if p.waitUntilRunning(call) {
			reply := p.answer(r) //nolint:bodyclose // the till closes it
			if p.waitUntilRunning(call) {
				replied <- reply
			}
		}
	})
	select {
	case reply := <-replied:
		if link, _ := t.stateOf(instance, fromTills); link == silent {
			return silence()
		}
		if expired(r.Context()) == nil {
			return reply, nil
		}
	case <-p.died:
	case <-r.Context().Done():
	}
	return nil, errConnection
}

// onConnection runs a handler on the goroutine of an idle connection, or of a new one. As in a real server,
// that goroutine then waits for the next request, with the stack that it has grown.
func (w *world) onConnection(handle func()) {
	select {
	case w.idleConnections <- handle:
	default:
		w.handlers.Go(func() {
			for {
				handle()
				select {
				case handle = <-w.idleConnections:
				case <-w.closed:
					return
				}
			}
		})
	}
}

// walletTransport carries one process's calls to the wallet.
type walletTransport struct{ *process }

func (t walletTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.inspectWalletRequest(r)
	call := t.callID(t.instance, r.URL.Path, 0)
	var aimed triggered
	if t.triggers.enabled && !t.dead.Load() {
		aimed = t.triggers.count(t.process, t.triggers.saleIn(r.URL.RequestURI()+" "+string(peek(r))), operation(r))
	}
	return t.send(r, call, toWallet, t.wallet, aimed)
}

// operation is the name by which a trigger refers to a wallet request, such as "debit" for a POST to
// /debits.
func operation(r *http.Request) string {
	if r.Method == http.MethodGet {
		return "lookup"
	}
	return strings.TrimSuffix(path.Base(r.URL.Path), "s")
}

// peek reads a request's body, and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(cmp.Or[io.ReadCloser](r.Body, http.NoBody)) // The body is in memory, so reading cannot fail.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// neighbourTransport carries one process's calls to the fraud service, the notifier and the sink.
type neighbourTransport struct{ *process }

func (t neighbourTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.send(r, t.callID(t.instance, r.URL.Path, xxhash.Sum64(peek(r))), toNeighbours, t.Neighbours, triggered{})
}

// send makes one call out of a process, and records it.
func (p *process) send(r *http.Request, call uint64, link linkSelector, server http.Handler, aimed triggered) (*http.Response, error) {
	reply, err := p.traceRequest(operation(r), r, func() (*http.Response, error) { return p.exchange(r, call, link, server, aimed) })
	if err == nil && p.Scenario.Tills.Quirks && call%2 == 0 {
		embellish(reply)
	}
	return reply, err
}

// exchange carries a call there and back. A pause just before it delays the
// sending, not the decision to send: the request leaves late, as it can from a
// real process that is frozen between its last check and the write.
func (p *process) exchange(r *http.Request, call uint64, link linkSelector, server http.Handler, aimed triggered) (*http.Response, error) {
	ctx := r.Context()
	for _, i := range aimed.fire("before") {
		ctx = walletsim.WithFault(ctx, chaos.WalletFault(i, p.Scenario.Faults[i]))
	}
	if !p.waitUntilRunning(call) {
		return nil, fmt.Errorf("%w: %w", resilience.ErrNotSent, errKilled)
	}
	p.travel(call)
	if state, cause := p.stateOf(p.instance, link); state != working {
		return nil, p.failOnLink(r, call, state, cause)
	}
	if ctx != r.Context() { // WithContext copies the request, which most calls do not need.
		r = r.WithContext(ctx)
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	arrived := time.Now()
	reply := serve(server, r)
	callerGaveUp := expired(ctx) != nil
	// A server that slept may have woken at the same instant as another goroutine.
	if time.Now().After(arrived) {
		p.step(call)
	}
	aimed.fire("after")
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		p.waitUntilRunning(call)
		return nil, context.Canceled
	case reply == nil && !callerGaveUp && call%2 == 0: // The connection breaks only after the reply's first line.
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.ErrReader(p.failCall(ctx, call, false)))}, nil
	case reply == nil || callerGaveUp:
		return nil, p.failCall(ctx, call, false)
	}
	if !p.waitUntilRunning(call) {
		return nil, errKilled
	}
	if p.Scenario.Tills.Quirks && server == http.Handler(p.wallet) {
		asFromGateway(reply, mix(call, 0))
	}
	return reply, nil
}

// failOnLink fails a call whose link does not work, and records the hit.
func (p *process) failOnLink(r *http.Request, call uint64, state linkState, cause int) (err error) {
	sent, text := time.Now(), r.URL.RequestURI()+" "+r.Header.Get("Idempotency-Key")+" "+string(peek(r))
	hit := history.Hit{
		Fault: cause, Instance: p.instance, Call: operation(r), Sale: chaos.ErrandOf(r.Context()).Sale, PaymentID: paymentIDIn(text),
	}
	if state == refusing {
		p.waitUntilRunning(call)
		hit.Error, err = history.Refused, errRefused
	} else {
		hit.Error, err = history.Unconfirmed, p.failCall(r.Context(), call, true)
	}
	p.Witness.Hit(sent, hit)
	return err
}
