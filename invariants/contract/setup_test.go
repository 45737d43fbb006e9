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
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/invariants/contract"
	"safeledger/walletsim"
)

func TestAWalletWithOnlyV1LeavesHoldsNotTested(t *testing.T) {
	t.Parallel()
	inWorld(t, func(c *walletsim.Config) { c.V1Only = true }, func(t *testing.T, w *world) {
		w.brief("h1", " V1", "A4", "wire")
		checks, err := contract.Check(t.Context(), w.Options)
		if err != nil || summary(checks) != "H1:inconclusive V1:pass A4:pass WIRE:pass" || checks[0].Note != "not tested: the wallet has no v2 API" {
			t.Errorf("%+v: %v", checks, err)
		}
	})
}

func TestABadSetUpIsNamedAndMovesNothing(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(*world){
		"no reply from the wallet": func(w *world) {
			w.front = func(http.Handler, http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
		},
		"refused the credentials":     func(w *world) { w.Header.Set("Authorization", "Bearer wrong") },
		"poor has 50 available":       func(w *world) { w.Accounts = []string{"A", "poor"} },
		"has no account nobody":       func(w *world) { w.Accounts = []string{"nobody"} },
		"account B is blocked":        func(w *world) { _ = w.Set(t.Context(), walletsim.Conditions{Blocked: []string{"B"}}) },
		"holds EUR, not USD":          func(w *world) { w.Currency = "usd" },
		"over the budget of 2000":     func(w *world) { w.Budget = 2000 },
		"does not look like a wallet": func(w *world) { w.URL += "/elsewhere" },
		"unknown contract":            func(w *world) { w.Only = []string{"V7"} },
		"a number is 1-64":            func(w *world) { w.Accounts = []string{"../A"} },
		"URL must look like":          func(w *world) { w.URL = "" },
		"more than the settle window": func(w *world) { w.Age = time.Second },
		"named for two purposes":      func(w *world) { w.BlockedAccount = "A" },
		"unknown-account poor exists": func(w *world) { w.UnknownAccount = "poor" },
		"holds EUR, as account A":     func(w *world) { w.Accounts, w.OtherCurrencyAccount = []string{"A"}, "B" },
		"making the restore file":     func(w *world) { w.RestoreDir = "no/such/folder" },
	} {
		inWorld(t, func(c *walletsim.Config) { c.AuthHeader = "Authorization: Bearer right" }, func(t *testing.T, w *world) {
			w.Header = http.Header{"Authorization": {"Bearer right"}}
			spoil(w)
			checks, err := contract.Check(t.Context(), w.Options)
			if !errors.Is(err, contract.ErrSetup) || !strings.Contains(err.Error(), cause) || checks != nil {
				t.Errorf("%s: %+v: %v", cause, checks, err)
			}
			w.wantRestored(t)
		})
	}
}

func TestAPrivateCAIsTrustedOnlyWhenGiven(t *testing.T) {
	t.Parallel()
	wallet, err := walletsim.New(walletsim.Defaults())
	testkit.Must(t, err)
	secure := httptest.NewUnstartedServer(wallet)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	o := contract.Options{URL: secure.URL, Accounts: []string{"A"}, Only: []string{"WIRE"}}
	if _, err := contract.Check(t.Context(), o); !errors.Is(err, contract.ErrSetup) || !strings.Contains(err.Error(), "is not trusted") {
		t.Error(err)
	}
	o.RootCAs = x509.NewCertPool()
	o.RootCAs.AddCert(secure.Certificate())
	if checks, err := contract.Check(t.Context(), o); err != nil || summary(checks) != "WIRE:pass" {
		t.Errorf("%+v: %v", checks, err)
	}
}

func TestAnUnreadableReplyIsAWireFindingWithSecretsRedacted(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.front = replacing(`"items":\[\]`, `"debits":[],"token":"s3cret","key":"k3y-in-url"`)
		w.brief("V5")
		w.URL, w.Header = w.URL+"?code=k3y-in-url", http.Header{"Authorization": {"Bearer s3cret"}}
		checks, _ := contract.Check(t.Context(), w.Options)
		all := fmt.Sprintf("%+v", checks)
		if summary(checks) != "V5:inconclusive WIRE:fail" || !strings.Contains(all, `"items" is missing`) || !strings.Contains(all, "neither refund nor close") ||
			!strings.Contains(all, `"token":"[redacted]"`) || strings.Contains(all, "s3cret") || strings.Contains(all, "k3y") {
			t.Error(all)
		}
	})
}

func TestAnOddContentTypeIsOneFindingAndFailsNoMoneyContract(t *testing.T) {
	t.Parallel()
	inWorld(t, withDefect("problem-json"), func(t *testing.T, w *world) {
		w.brief("H5", "V1", "V3", "WIRE")
		checks, err := contract.Check(t.Context(), w.Options)
		if err != nil || summary(checks) != "H5:pass V1:pass V3:pass WIRE:fail" || len(checks[3].Violations) != 1 ||
			!strings.Contains(checks[3].Violations[0].Message, "The service reads such a reply all the same") {
			t.Errorf("%+v: %v", checks, err)
		}
	})
}
