package contract_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
	"safeledger/invariants/contract"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/walletsim"
)

// world is a simulated wallet, and the options that reach it without a socket.
type world struct {
	*walletsim.Wallet
	contract.Options
	front front
	calls sync.WaitGroup
}

// front stands before the wallet, to play what walletsim does not.
type front func(wallet http.Handler, rw http.ResponseWriter, r *http.Request)

// inWorld runs a test in virtual time. The options are the defaults, as a user would have them.
func inWorld(t *testing.T, change func(*walletsim.Config), test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		config := walletsim.Defaults()
		config.Accounts = append(config.Accounts, walletsim.Account{No: "poor", Currency: "EUR", Balance: 50},
			walletsim.Account{No: "frozen", Currency: "EUR", Balance: 900, Blocked: true}, walletsim.Account{No: "yen", Currency: "JPY", Balance: 70_000})
		if change != nil {
			change(&config)
		}
		wallet, err := walletsim.New(config)
		testkit.Must(t, err)
		w := &world{Wallet: wallet, Options: contract.Options{URL: "http://wallet.test", Accounts: []string{"A", "B", "C"}, Seed: config.Seed}}
		w.Transport = w
		defer w.calls.Wait()
		defer wallet.Close()
		test(t, w)
	})
}

// brief shortens a run for tests that are not about volume or age.
func (w *world) brief(only ...string) {
	w.Only, w.SettleWindow, w.ExpiryGrace, w.Rounds = only, 500*time.Millisecond, time.Second, 1
}

func (w *world) withFixtures() {
	w.BlockedAccount, w.UnknownAccount, w.OtherCurrencyAccount = "frozen", "nobody", "yen"
	var mu sync.Mutex
	blocked := map[string]bool{}
	w.SetBlocked = func(ctx context.Context, account string, on bool) error {
		mu.Lock()
		defer mu.Unlock()
		blocked[account] = on
		var conditions walletsim.Conditions
		for no, on := range blocked {
			if on {
				conditions.Blocked = append(conditions.Blocked, no)
			}
		}
		return w.Set(ctx, conditions)
	}
}

// RoundTrip behaves like a short network: each way takes a little time, and a caller that hangs
// up cancels the request's context a moment later.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	hop := func() time.Duration { return 100*time.Microsecond + rand.N(400*time.Microsecond) }
	body, _ := io.ReadAll(r.Body)
	if trace := httptrace.ContextClientTrace(r.Context()); trace != nil {
		trace.WroteRequest(httptrace.WroteRequestInfo{})
	}
	ctx, hangUp := context.WithCancel(context.Background())
	received := r.Clone(ctx)
	received.Body = io.NopCloser(bytes.NewReader(body))
	replies, out := make(chan *http.Response, 1), hop()
	w.calls.Go(func() {
		var reply *http.Response
		defer func() {
			if p := recover(); p != nil && p != http.ErrAbortHandler { //nolint:errorlint // a panic's value is not wrapped
				panic(p)
			}
			time.Sleep(hop())
			replies <- reply
		}()
		time.Sleep(out)
		recorder := httptest.NewRecorder()
		if w.front == nil {
			w.ServeHTTP(recorder, received)
		} else {
			w.front(w.Wallet, recorder, received)
		}
		reply = recorder.Result()
	})
	select {
	case reply := <-replies:
		if hangUp(); reply == nil {
			return nil, errors.New("the connection broke")
		}
		reply.Request = r
		return reply, nil
	case <-r.Context().Done():
		w.calls.Go(func() { time.Sleep(out); hangUp() })
		return nil, r.Context().Err()
	}
}

// rewriting passes each reply through change.
func rewriting(change func(r *http.Request, reply *httptest.ResponseRecorder)) front {
	return func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		reply := rw.(*httptest.ResponseRecorder)
		wallet.ServeHTTP(reply, r)
		changed := httptest.NewRecorder()
		changed.Code, changed.Body = reply.Code, reply.Body
		changed.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		change(r, changed)
		*reply = *changed
	}
}

func (w *world) books(t *testing.T) history.Wallet {
	books, _ := w.Books(t.Context(), time.Now())
	return books
}

func (w *world) wantRestored(t *testing.T) {
	t.Helper()
	for _, a := range w.books(t).Accounts {
		if a.Closing != a.Opening || a.Held != 0 {
			t.Errorf("not restored: %+v", a)
		}
	}
}

// wantPass checks the wallet, and requires a pass and untouched funds.
func (w *world) wantPass(t *testing.T) []verdict.Check {
	t.Helper()
	checks, err := contract.Check(t.Context(), w.Options)
	if err != nil || len(checks) == 0 {
		t.Error(err)
	}
	for _, c := range checks {
		if c.Verdict != verdict.Pass {
			t.Errorf("%+v", c)
		}
	}
	w.wantRestored(t)
	return checks
}

func summary(checks []verdict.Check) string {
	var parts []string
	for _, c := range checks {
		parts = append(parts, c.Name+":"+string(c.Verdict))
	}
	return strings.Join(parts, " ")
}

// rewritingAfter puts a front in place from a moment on, if wanted.
func rewritingAfter(moment time.Time, wanted bool, f front) front {
	return func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if wanted && time.Now().After(moment) {
			f(wallet, rw, r)
		} else {
			wallet.ServeHTTP(rw, r)
		}
	}
}
