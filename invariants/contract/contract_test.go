package contract_test

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"safeledger/invariants/contract"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/walletsim"
)

type sandbox struct {
	*walletsim.Wallet
	contract.Options
}

// front stands before the wallet, to play what walletsim does not.
type front func(wallet http.Handler, rw http.ResponseWriter, r *http.Request)

func start(t *testing.T, change func(*walletsim.Config), before front) sandbox {
	t.Helper()
	config := walletsim.Defaults()
	config.Accounts = append(config.Accounts, walletsim.Account{No: "other", Currency: "EUR", Balance: 50})
	if change != nil {
		change(&config)
	}
	wallet, err := walletsim.New(config)
	if err != nil {
		t.Fatal(err)
	}
	handler := http.Handler(wallet)
	if before != nil {
		handler = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { before(wallet, rw, r) })
	}
	server := httptest.NewServer(handler)
	t.Cleanup(func() { wallet.Close(); server.Close() })
	return sandbox{wallet, contract.Options{URL: server.URL, Accounts: []string{"A", "B", "C"}, Rate: 5000, Rounds: 1}}
}

func (s sandbox) books(t *testing.T) history.Wallet {
	books, _ := s.Books(t.Context(), time.Now())
	return books
}

func (s sandbox) wantRestored(t *testing.T) {
	t.Helper()
	for _, a := range s.books(t).Accounts {
		if a.Closing != a.Opening || a.Held != 0 {
			t.Errorf("not restored: %+v", a)
		}
	}
}

func summary(checks []verdict.Check) string {
	var parts []string
	for _, c := range checks {
		parts = append(parts, c.Name+":"+string(c.Verdict))
	}
	return strings.Join(parts, " ")
}

// together runs subtests side by side whatever the number of cores, since they mostly wait.
func together[T any](t *testing.T, cases map[string]T, test func(*testing.T, string, T)) {
	var all sync.WaitGroup
	for name, c := range cases {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, name, c) }) })
	}
	all.Wait()
}

func TestACorrectWalletPassesAndIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	s := start(t, func(c *walletsim.Config) { c.Accounts[1].Balance, c.Accounts[2].Balance = 1000, 999_999 }, nil)
	checks, err := contract.Check(t.Context(), s.Options)
	if err != nil || len(checks) != len(contract.Names) || verdict.Of(checks) != verdict.Pass {
		t.Fatalf("%+v: %v", checks, err)
	}
	s.wantRestored(t)
	for _, e := range s.books(t).Journal {
		if e.Account != "A" && e.Account != "B" && e.Account != "C" {
			t.Fatalf("touched an account that was not named: %+v", e)
		}
	}
}

func TestEveryDefectIsCaughtUnderItsContract(t *testing.T) {
	defects, covered := map[string]walletsim.Defect{}, map[string]bool{}
	for _, d := range walletsim.Defects() {
		defects[d.Name], covered[d.Contract] = d, true
	}
	if len(covered) != len(contract.Names) {
		t.Errorf("defects cover only %v", covered)
	}
	together(t, defects, func(t *testing.T, _ string, d walletsim.Defect) {
		s := start(t, func(c *walletsim.Config) { c.Defect = d.Name }, nil)
		s.Only, s.SettleWindow, s.Rounds = []string{d.Contract}, 500*time.Millisecond, 5
		checks, err := contract.Check(t.Context(), s.Options)
		if summary(checks) != d.Contract+":fail" {
			t.Fatalf("%+v: %v", checks, err)
		}
		if e := checks[0].Violations[0].Evidence; !strings.HasPrefix(e, "before: ") || !strings.Contains(e, "\nafter: ") {
			t.Errorf("the evidence lacks balances:\n%s", e)
		}
		if d.Name != "release-frees-twice" { // no call can take back what it frees
			s.wantRestored(t)
		}
	})
}

func TestAFailureIsShrunkToTheRequestsThatProveIt(t *testing.T) {
	t.Parallel()
	s := start(t, func(c *walletsim.Config) { c.Defect = "funds-before-duplicate" }, nil)
	s.Only, s.Accounts = []string{"V2"}, []string{"A"}
	checks, err := contract.Check(t.Context(), s.Options)
	// The directed case has four debits, of which the first repeat proves nothing.
	if summary(checks) != "V2:fail" || strings.Count(checks[0].Violations[0].Evidence, " POST ") != 3 {
		t.Errorf("%+v: %v", checks, err)
	}
}

func TestAWalletWithOnlyV1LeavesHoldsNotTested(t *testing.T) {
	t.Parallel()
	s := start(t, func(c *walletsim.Config) { c.V1Only = true }, nil)
	s.Only = []string{"h1", " V1", "A4"}
	checks, err := contract.Check(t.Context(), s.Options)
	if err != nil || summary(checks) != "H1:inconclusive V1:pass A4:pass" || checks[0].Note != "not tested: the wallet has no v2 API" {
		t.Errorf("%+v: %v", checks, err)
	}
}

func TestABadSetUpIsNamedAndMovesNothing(t *testing.T) {
	t.Parallel()
	secure := httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	deaf := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer deaf.Close()
	set := func(s *sandbox, c walletsim.Conditions) { _ = s.Set(t.Context(), c) }
	cases := map[string]func(*sandbox){
		"no reply from the wallet":    func(s *sandbox) { s.URL = deaf.URL },
		"is not trusted":              func(s *sandbox) { s.URL = secure.URL },
		"refused the credentials":     func(s *sandbox) { s.Header.Set("Authorization", "Bearer wrong") },
		"other has 50 available":      func(s *sandbox) { s.Accounts = []string{"A", "other"} },
		"has no account nobody":       func(s *sandbox) { s.Accounts = []string{"nobody"} },
		"account B is blocked":        func(s *sandbox) { set(s, walletsim.Conditions{Blocked: []string{"B"}}) },
		"holds EUR, not USD":          func(s *sandbox) { s.Currency = "usd" },
		"over the budget of 2000":     func(s *sandbox) { s.Budget = 2000 },
		"does not look like a wallet": func(s *sandbox) { s.URL += "/elsewhere" },
		"unknown contract":            func(s *sandbox) { s.Only = []string{"V7"} },
		"a number is 1-64":            func(s *sandbox) { s.Accounts = []string{"../A"} },
		"URL must look like":          func(s *sandbox) { s.URL = "" },
	}
	together(t, cases, func(t *testing.T, cause string, spoil func(*sandbox)) {
		s := start(t, func(c *walletsim.Config) { c.AuthHeader = "Authorization: Bearer right" }, nil)
		s.Header = http.Header{"Authorization": {"Bearer right"}}
		spoil(&s)
		checks, err := contract.Check(t.Context(), s.Options)
		if !errors.Is(err, contract.ErrSetup) || !strings.Contains(err.Error(), cause) || checks != nil {
			t.Errorf("%+v: %v", checks, err)
		}
		s.wantRestored(t)
	})
}

func TestAPrivateCAIsTrustedWhenGiven(t *testing.T) {
	t.Parallel()
	s := start(t, nil, nil)
	secure := httptest.NewTLSServer(s.Wallet)
	defer secure.Close()
	s.URL, s.Only, s.RootCAs = secure.URL, []string{"V1", "A4"}, x509.NewCertPool()
	s.SettleWindow = 3 * time.Second
	s.RootCAs.AddCert(secure.Certificate())
	if checks, err := contract.Check(t.Context(), s.Options); err != nil || summary(checks) != "V1:pass A4:pass" {
		t.Errorf("%+v: %v", checks, err)
	}
}

func TestAReplyOutsideTheOpenAPIFileFailsWithSecretsRedacted(t *testing.T) {
	t.Parallel()
	s := start(t, nil, func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/debits") || r.Method != http.MethodGet {
			wallet.ServeHTTP(rw, r)
			return
		}
		rw.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(rw, `{"debits":[],"token":%q}`, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	})
	s.Only, s.Header = []string{"V5"}, http.Header{"Authorization": {"Bearer s3cret"}}
	checks, _ := contract.Check(t.Context(), s.Options)
	all := fmt.Sprintf("%+v", checks)
	if summary(checks) != "V5:fail" || !strings.Contains(all, `"items" is missing`) || !strings.Contains(all, `"token":"[redacted]"`) || strings.Contains(all, "s3cret") {
		t.Error(all)
	}
}
