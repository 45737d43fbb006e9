package service_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/invariants/history"
	"safeledger/walletsim"
)

// testWallet is the simulated wallet behind a hook, so that a test decides the
// order of things rather than a timer.
type testWallet struct {
	*walletsim.Wallet
	t *testing.T

	mu      sync.Mutex
	hooks   map[string][]hook
	headers []http.Header // of every request
}

// hook takes one request. act carries it out, at any time, and returns the reply.
type hook func(w http.ResponseWriter, r *http.Request, act func() *httptest.ResponseRecorder)

func newWallet(t *testing.T, accounts []walletsim.Account) *testWallet {
	books, err := walletsim.New(walletsim.Config{Accounts: accounts})
	testkit.Must(t, err)
	t.Cleanup(books.Close)
	return &testWallet{Wallet: books, t: t, hooks: map[string][]hook{}}
}

// next hooks the next POST to debits, credits, holds, capture or release.
func (w *testWallet) next(call string, h hook) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hooks[call] = append(w.hooks[call], h)
}

func (w *testWallet) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	var h hook
	w.mu.Lock()
	w.headers = append(w.headers, r.Header)
	if call := path.Base(r.URL.Path); r.Method == http.MethodPost && len(w.hooks[call]) > 0 {
		h, w.hooks[call] = w.hooks[call][0], w.hooks[call][1:]
	}
	w.mu.Unlock()
	if h == nil {
		w.Wallet.ServeHTTP(out, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // the wallet refuses a short one
	detached := r.Clone(context.Background())
	detached.Body = io.NopCloser(bytes.NewReader(body))
	h(out, r, func() *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		w.Wallet.ServeHTTP(reply, detached)
		return reply
	})
}

func forward(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func loseReply(_ http.ResponseWriter, _ *http.Request, act func() *httptest.ResponseRecorder) {
	act()
	panic(http.ErrAbortHandler)
}

// stall keeps the next call waiting. arrived returns once it is there, and resume lets it take effect.
func (w *testWallet) stall(call string) (arrived, resume func()) {
	here, goOn := make(chan struct{}), make(chan struct{})
	w.next(call, func(out http.ResponseWriter, r *http.Request, act func() *httptest.ResponseRecorder) {
		close(here)
		select {
		case <-goOn:
			forward(out, act())
		case <-r.Context().Done():
		}
	})
	return func() { receive(w.t, here) }, func() { close(goOn) }
}

// delay breaks the next call's connection. The call takes effect on land.
func (w *testWallet) delay(call string) (land func()) {
	late := make(chan func() *httptest.ResponseRecorder, 1)
	w.next(call, func(_ http.ResponseWriter, _ *http.Request, act func() *httptest.ResponseRecorder) {
		late <- act
		panic(http.ErrAbortHandler)
	})
	return func() { receive(w.t, late)() }
}

func receive[V any](t *testing.T, from <-chan V) (v V) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("gave up waiting on a channel")
	}
	return v
}

func (w *testWallet) set(c walletsim.Conditions) { testkit.Must(w.t, w.Set(w.t.Context(), c)) }

var (
	healthy = walletsim.Conditions{}
	down    = walletsim.Conditions{Faults: []walletsim.Fault{{Kind: walletsim.Unavailable, Share: 1}}}
	blocked = walletsim.Conditions{Blocked: []string{"A"}}
)

func (w *testWallet) requests() []http.Header {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.headers
}

func (w *testWallet) books() history.Wallet {
	books, err := w.Books(w.t.Context(), time.Now())
	testkit.Must(w.t, err)
	return books
}

// expect checks every movement so far, in order, and the first account's balance.
func (w *testWallet) expect(movements string, balance int64) {
	w.t.Helper()
	books := w.books()
	var applied []string
	for _, entry := range books.Journal {
		if entry.Result == history.Applied {
			applied = append(applied, entry.Op)
		}
	}
	testkit.Equal(w.t, "movements", strings.Join(applied, " "), movements)
	testkit.Equal(w.t, "balance", books.Accounts[0].Closing, balance)
}
