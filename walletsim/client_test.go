package walletsim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/walletsim"
)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// client calls a wallet inline, as the simulated world does.
type client struct {
	*walletsim.Wallet
	t      fataler
	ctx    context.Context
	origin time.Time
}

type answer struct {
	HTTP                    int // 0 if nothing was written
	Reset, Unreadable       bool
	Code, Status, Reference string
	DebitID, CreditID       string
	HoldID, Currency        string
	Amount                  int64
	Balance, Available      int64
	Items                   []answer
}

func (a answer) String() string { return strings.TrimSpace(fmt.Sprint(a.HTTP, " ", a.Code, a.Status)) }

// open gives account A 5,000, and blocked account X as much.
func open(t fataler, config walletsim.Config) client {
	t.Helper()
	config.Accounts = []walletsim.Account{
		{No: "X", Currency: "EUR", Balance: 5000, Blocked: true}, {No: "A", Currency: "EUR", Balance: 5000},
	}
	w, err := walletsim.New(config)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return client{w, t, context.Background(), time.Now()}
}

func (c client) under(ctx context.Context, faults ...walletsim.Fault) client {
	for _, f := range faults {
		ctx = walletsim.WithFault(ctx, f)
	}
	c.ctx = ctx
	return c
}

func (c client) do(method, path, key, body string) (a answer) {
	request := httptest.NewRequestWithContext(c.ctx, method, path, strings.NewReader(body))
	request.Header.Set("Idempotency-Key", key)
	recorder := httptest.NewRecorder()
	recorder.Code = 0
	defer func() {
		if p := recover(); p == any(http.ErrAbortHandler) {
			a.Reset = true
		} else if p != nil {
			panic(p)
		}
	}()
	c.ServeHTTP(recorder, request)
	a.Unreadable = json.Unmarshal(recorder.Body.Bytes(), &a) != nil
	a.HTTP = recorder.Code
	return a
}

func movement(reference string, amount int64) string {
	return fmt.Sprintf(`{"reference":%q,"amount":%d,"currency":"EUR"}`, reference, amount)
}

func (c client) debit(reference string, amount int64) answer {
	return c.do("POST", "/v1/accounts/A/debits", "", movement(reference, amount))
}

func (c client) credit(reference string, amount int64) answer {
	return c.do("POST", "/v1/accounts/A/credits", "", movement(reference, amount))
}

func (c client) hold(reference string, amount int64) answer {
	return c.do("POST", "/v2/accounts/A/holds", reference, `{"ttlSeconds":10,`+movement(reference, amount)[1:])
}

func (c client) end(how, id, key string) answer {
	return c.do("POST", "/v2/holds/"+id+"/"+how, key, "{}")
}

func (c client) get(path string) answer { return c.do("GET", path, "", "") }

func (c client) books() history.Wallet {
	books, _ := c.Books(context.Background(), c.origin)
	return books
}

func (c client) last() history.Entry {
	journal := c.books().Journal
	return journal[len(journal)-1]
}

func (c client) set(conditions walletsim.Conditions) {
	c.t.Helper()
	if err := c.Set(context.Background(), conditions); err != nil {
		c.t.Fatalf("%v", err)
	}
}

func (c client) want(got answer, want string) answer {
	c.t.Helper()
	if got.String() != want {
		c.t.Fatalf("got %s, want %s", got, want)
	}
	return got
}

func (c client) wantFunds(balance, available int64) {
	c.t.Helper()
	if a := c.get("/v1/accounts/A"); a.Balance != balance || a.Available != available {
		c.t.Fatalf("balance %d and available %d, want %d and %d", a.Balance, a.Available, balance, available)
	}
}
