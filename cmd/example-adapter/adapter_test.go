package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/invariants/contract"
	"safeledger/invariants/verdict"
)

// smallLedger has one account, A, in euros.
type smallLedger struct {
	mu        sync.Mutex
	cents     int64
	transfers map[[2]string]transfer
}

func (l *smallLedger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var t transfer
	if json.NewDecoder(r.Body).Decode(&t) == nil {
		_ = json.NewEncoder(w).Encode(l.answer(r.URL.Path, t))
	}
}

func (l *smallLedger) answer(path string, t transfer) answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := [2]string{t.Direction, t.ExternalID}
	first, seen := l.transfers[key]
	change, _ := minorUnits(t.Value, t.Currency)
	if t.Direction == "OUT" {
		change = -change
	}
	switch {
	case t.Account != "A":
		return answer{Result: "NO_ACCOUNT"}
	case path == "/balance":
		return answer{Result: "OK", Balance: fmt.Sprintf("%d.%02d", l.cents/100, l.cents%100), Currency: "EUR"}
	case path == "/find" && seen:
		return answer{Result: "OK", Transfer: first}
	case path == "/find":
		return answer{Result: "NO_TRANSFER"}
	case seen && first.Value == t.Value && first.Currency == t.Currency:
		return answer{Result: "SEEN_BEFORE", Transfer: first}
	case seen:
		return answer{Result: "ID_CONFLICT"}
	case t.Currency != "EUR":
		return answer{Result: "WRONG_CURRENCY"}
	case l.cents+change < 0:
		return answer{Result: "NO_FUNDS"}
	}
	t.ID = fmt.Sprint("t", len(l.transfers))
	l.transfers[key], l.cents = t, l.cents+change
	return answer{Result: "OK", Transfer: t}
}

func TestTheAdaptedLedgerPassesTheContractCheck(t *testing.T) {
	ledger := httptest.NewServer(&smallLedger{cents: 50_000, transfers: map[[2]string]transfer{}})
	defer ledger.Close()
	adapter := httptest.NewServer(newAdapter(ledger.URL))
	defer adapter.Close()
	checks, err := contract.Check(t.Context(), contract.Options{
		URL: adapter.URL, Accounts: []string{"A"}, UnknownAccount: "nobody", Only: strings.Fields("V1 V2 V3 V4 V5 V6 A4 WIRE"),
		SettleWindow: 2 * time.Second, Age: 2100 * time.Millisecond, Rate: 5000, Rounds: 1,
	})
	if err != nil || verdict.Of(checks) != verdict.Pass {
		t.Errorf("%+v: %v", checks, err)
	}
}

func TestOnlyARequestThatNeverLeftIsUnavailableAndNoFailureIsARefusal(t *testing.T) {
	for name, misbehave := range map[string]http.HandlerFunc{
		"hangs up":         func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"answers 503":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"redirects":        func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusTemporaryRedirect) },
		"has a new result": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"result":"PENDING"}`) },
		"books half a cent": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"result":"OK","transfer":{"value":"0.005","currency":"EUR"}}`)
		},
	} {
		var calls atomic.Int64
		ledger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { calls.Add(1); misbehave(w, r) }))
		ask := func(method string) string {
			reply := httptest.NewRecorder()
			newAdapter(ledger.URL).ServeHTTP(reply,
				httptest.NewRequest(method, "/v1/accounts/A/debits?reference=r", strings.NewReader(`{"reference":"r","amount":1,"currency":"EUR"}`)))
			return fmt.Sprint(reply.Code, " ", strings.TrimSpace(reply.Body.String()))
		}
		testkit.Equal(t, "a debit, if the ledger "+name, ask(http.MethodPost), "502 {}")
		testkit.Equal(t, "a lookup, if the ledger "+name, ask(http.MethodGet), "502 {}")
		testkit.Equal(t, "requests to the ledger", calls.Load(), 2)
		ledger.Close()
		http.DefaultClient.CloseIdleConnections()
		testkit.Equal(t, "a debit, if the ledger is down", ask(http.MethodPost), `503 {"code":"UNAVAILABLE"}`)
	}
}
