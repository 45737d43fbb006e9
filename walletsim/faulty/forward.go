package faulty

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"

	"safeledger/walletsim/internal/wire"
)

// forward sends a request to the wallet, and keeps the response. It waits for the response even
// if the caller leaves, because the journal needs the result.
func (h *Handler) forward(r *http.Request) *response {
	ctx, cancel := context.WithCancel(withoutFaults(context.WithoutCancel(r.Context())))
	defer cancel()
	defer context.AfterFunc(h.open, cancel)()
	return h.ask(r.WithContext(ctx))
}

// ask sends a request to the wallet, with no fault and no journal entry.
func (h *Handler) ask(r *http.Request) (kept *response) {
	ctx, cancel := context.WithTimeout(r.Context(), h.options.Timeout)
	defer cancel()
	r.Header.Del("Accept-Encoding") // The journal cannot read a compressed reply.
	kept = &response{header: http.Header{}}
	defer func() {
		// No server stands above this goroutine to recover from the wallet's panic.
		if p := recover(); p != nil {
			kept.broken = true
			if p != any(http.ErrAbortHandler) {
				slog.Error("the wallet's handler panicked", "panic", p)
			}
		}
	}()
	h.wallet.ServeHTTP(kept, r.WithContext(ctx))
	return kept
}

// response is an http.ResponseWriter that keeps what the wallet writes.
type response struct {
	status int // zero if the wallet wrote nothing
	header http.Header
	body   []byte
	broken bool // set if the wallet broke off, or wrote too much
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) {
	if r.status == 0 && status >= http.StatusOK { // A 1xx status is not the final one.
		r.status = status
	}
}

func (r *response) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	if len(r.body)+len(p) > maxBodyBytes {
		r.broken = true
		return 0, errors.New("the wallet's reply is over 1 MiB")
	}
	r.body = append(r.body, p...)
	return len(p), nil
}

func (r *response) complete() bool { return r.status != 0 && !r.broken }

func (r *response) read(route wire.Route) wire.Reply {
	if !r.complete() {
		return wire.Reply{Route: route, Result: wire.Unknown}
	}
	return wire.ReadReply(route, r.status, r.body)
}

// copyTo sends the response on unchanged. If it is incomplete, copyTo breaks the connection.
func (r *response) copyTo(rw http.ResponseWriter) {
	if !r.complete() {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(rw.Header(), r.header)
	rw.WriteHeader(r.status)
	_, _ = rw.Write(r.body) // This fails only if the caller has gone.
}
