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
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"safeledger/chaos"
	"safeledger/service/resilience"
	"safeledger/walletsim"
)

var errRefused = fmt.Errorf("%w: connection refused", resilience.ErrNotSent)

// recorder is the least that a handler needs to answer, and then the reply's body.
type recorder struct {
	reply http.Response
	bytes.Buffer
}

var recorders = sync.Pool{New: func() any { return &recorder{reply: http.Response{Header: http.Header{}}} }}

func (r *recorder) Header() http.Header    { return r.reply.Header }
func (r *recorder) WriteHeader(status int) { r.reply.StatusCode = status }

// Close recycles the whole reply, so it must be the caller's last use of it.
func (r *recorder) Close() error {
	r.Reset()
	clear(r.reply.Header)
	r.reply.StatusCode = 0
	recorders.Put(r)
	return nil
}

func (r *recorder) response() *http.Response {
	if r.reply.StatusCode == 0 {
		r.reply.StatusCode = http.StatusOK
	}
	r.reply.Body, r.reply.ContentLength = r, int64(r.Len())
	return &r.reply
}

// serve runs a handler in its caller's goroutine, and returns nil if it broke the connection.
func serve(handler http.Handler, r *http.Request) (reply *http.Response) {
	defer func() {
		if value := recover(); value != nil && value != http.ErrAbortHandler { //nolint:errorlint // a panic value, never wrapped
			panic(value)
		}
	}()
	w := recorders.Get().(*recorder)
	handler.ServeHTTP(w, r)
	return w.response()
}

// tillLink carries tills' requests to the instances.
type tillLink struct{ *world }

func (l tillLink) RoundTrip(r *http.Request) (*http.Response, error) {
	instance, _ := strconv.Atoi(r.URL.Host)
	call := l.callID(instance, r.URL.Path, xxhash.Sum64String(r.Header.Get("Idempotency-Key")+r.URL.RawQuery))
	l.travel(call)
	silence := func() (*http.Response, error) {
		time.Sleep(patience(r.Context(), silenceLimit))
		return nil, errLink
	}
	if l.stateOf(instance, fromTills) == silent {
		return silence()
	}
	p := l.serving(instance)
	if p == nil || l.stateOf(instance, fromTills) == refusing {
		return nil, errRefused
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	// The handler has a goroutine of its own, since a till can hang up on it.
	replied := make(chan *http.Response, 1)
	p.requests.Add(1)
	l.handlers.Go(func() {
		defer p.requests.Done()
		if p.awake(call) {
			if reply := serve(p.service.Handler, r); p.awake(call) { //nolint:bodyclose // the till closes it
				replied <- reply
			}
		}
	})
	select {
	case reply := <-replied:
		if l.stateOf(instance, fromTills) == silent {
			return silence()
		} else if expired(r.Context()) == nil {
			return reply, nil
		}
	case <-p.died:
	case <-r.Context().Done():
	}
	return nil, errLink
}

// walletLink carries one process's calls to the wallet.
type walletLink struct{ *process }

func (l walletLink) RoundTrip(r *http.Request) (*http.Response, error) {
	call := l.callID(l.instance, r.URL.Path, 0)
	if !l.triggers.armed || l.dead.Load() {
		return l.exchange(r, call, toWallet, l.wallet, strikes{})
	}
	sale := l.triggers.saleIn(r.URL.RequestURI() + " " + string(peek(r)))
	return l.exchange(r, call, toWallet, l.wallet, l.triggers.count(l.process, sale, operation(r)))
}

func operation(r *http.Request) string {
	if r.Method == http.MethodGet {
		return "lookup"
	}
	return strings.TrimSuffix(path.Base(r.URL.Path), "s")
}

// peek reads a request's body, and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(cmp.Or[io.ReadCloser](r.Body, http.NoBody)) // it is in memory
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// neighbourLink carries one process's calls to the fraud service, the notifier and the sink.
type neighbourLink struct{ *process }

func (l neighbourLink) RoundTrip(r *http.Request) (*http.Response, error) {
	return l.exchange(r, l.callID(l.instance, r.URL.Path, xxhash.Sum64(peek(r))), toNeighbours, l.Neighbours, strikes{})
}

// exchange is one call out of a process. A pause just before it delays the
// sending, not the decision to send: the request leaves late, as it can from a
// real process that is frozen between its last check and the write.
func (p *process) exchange(r *http.Request, call uint64, over link, server http.Handler, s strikes) (*http.Response, error) {
	ctx, original := r.Context(), r.Context()
	for _, i := range s.fire("before") {
		ctx = walletsim.WithFault(ctx, chaos.WalletFault(i, p.Scenario.Faults[i]))
	}
	if !p.awake(call) {
		return nil, fmt.Errorf("%w: %w", resilience.ErrNotSent, errKilled)
	}
	p.travel(call)
	switch p.stateOf(p.instance, over) {
	case refusing:
		p.awake(call)
		return nil, errRefused
	case silent:
		return nil, p.lost(ctx, call, true)
	case working:
	}
	if ctx != original {
		r = r.WithContext(ctx)
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	arrived := time.Now()
	reply := serve(server, r)
	late := expired(ctx) != nil || errors.Is(ctx.Err(), context.Canceled)
	if time.Now().After(arrived) {
		p.step(call)
	}
	s.fire("after")
	if reply == nil || late {
		return nil, p.lost(ctx, call, false)
	} else if !p.awake(call) {
		return nil, errKilled
	}
	return reply, nil
}
