package contract_test

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"safeledger/invariants/contract"
	"safeledger/invariants/verdict"
	"safeledger/walletsim"
)

// take250 debits account A behind the checker's back.
func take250(wallet http.Handler) {
	wallet.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/accounts/A/debits",
		strings.NewReader(`{"reference":"`+rand.Text()+`","amount":250,"currency":"EUR"}`)))
}

func TestAnInterruptGivesEverythingBack(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := start(t, nil, func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/capture") {
			interrupt()
		}
		wallet.ServeHTTP(rw, r)
	})
	s.Only = []string{"H3"}
	if checks, err := contract.Check(ctx, s.Options); err == nil || summary(checks) != "H3:inconclusive" {
		t.Errorf("%+v: %v", checks, err)
	}
	s.wantRestored(t)
}

func TestLostRepliesAreNoViolationAndStrandNothing(t *testing.T) {
	t.Parallel()
	var posts atomic.Int64
	s := start(t, nil, func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && posts.Add(1)%7 == 0 {
			r = r.WithContext(walletsim.WithFault(r.Context(), walletsim.Fault{Kind: walletsim.GatewayError}))
		}
		wallet.ServeHTTP(rw, r)
	})
	s.Only = []string{"H3", "V2", "V6"}
	if checks, err := contract.Check(t.Context(), s.Options); err != nil || verdict.Of(checks) != verdict.Inconclusive {
		t.Errorf("%+v: %v", checks, err)
	}
	s.wantRestored(t)
}

func TestAStrangersDebitIsNeitherAViolationNorRefunded(t *testing.T) {
	t.Parallel()
	var debits atomic.Int64
	s := start(t, nil, func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/debits") && debits.Add(1) == 3 {
			take250(wallet)
		}
		wallet.ServeHTTP(rw, r)
	})
	s.Only, s.Accounts = []string{"V1"}, []string{"A"}
	checks, err := contract.Check(t.Context(), s.Options)
	if summary(checks) != "V1:inconclusive" || !strings.Contains(checks[0].Note, "someone else") || err == nil {
		t.Errorf("%+v: %v", checks, err)
	}
	if a := s.books(t).Accounts[0]; a.Closing != a.Opening-250 {
		t.Errorf("%+v", a)
	}
}

func TestAHiddenFeeOnEveryCaptureIsAViolationAndIsMadeGood(t *testing.T) {
	t.Parallel()
	s := start(t, nil, func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		wallet.ServeHTTP(rw, r)
		if strings.HasSuffix(r.URL.Path, "/capture") {
			take250(wallet)
		}
	})
	s.Only, s.Accounts = []string{"H3"}, []string{"A"}
	if checks, err := contract.Check(t.Context(), s.Options); err != nil || summary(checks) != "H3:fail" {
		t.Errorf("%+v: %v", checks, err)
	}
	s.wantRestored(t)
}
