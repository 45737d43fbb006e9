package contract_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/contract"
	"safeledger/invariants/verdict"
	"safeledger/walletsim"
)

// takeFromA debits account A behind the checker's back.
func takeFromA(wallet http.Handler, amount int) {
	wallet.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/accounts/A/debits",
		strings.NewReader(fmt.Sprintf(`{"reference":%q,"amount":%d,"currency":"EUR"}`, rand.Text(), amount))))
}

func restoreFiles(w *world) []string {
	files, _ := filepath.Glob(filepath.Join(w.RestoreDir, contract.RestoreFiles))
	return files
}

func TestAnInterruptGivesEverythingBack(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(t *testing.T, w *world) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		var captures atomic.Int64
		w.front = func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/capture") && captures.Add(1) == 6 {
				interrupt()
			}
			wallet.ServeHTTP(rw, r)
		}
		w.Only, w.RestoreDir = []string{"H3"}, t.TempDir()
		if checks, err := contract.Check(ctx, w.Options); err == nil || summary(checks) != "H3:inconclusive" || restoreFiles(w) != nil {
			t.Errorf("%+v: %v", checks, err)
		}
		w.wantRestored(t)
	})
}

// expireTokenOnceAIsEmpty runs a check whose credentials stop working while account A has nothing
// available, and returns the restore file.
func expireTokenOnceAIsEmpty(t *testing.T, w *world) string {
	var expired atomic.Bool
	pass := rewriting(func(_ *http.Request, reply *httptest.ResponseRecorder) {
		if strings.Contains(reply.Body.String(), `"available":0,`) {
			expired.Store(true)
		}
	})
	w.front = func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
		if expired.Load() {
			rw.WriteHeader(http.StatusUnauthorized)
		} else {
			pass(wallet, rw, r)
		}
	}
	w.Only, w.Accounts, w.RestoreDir = []string{"H3"}, []string{"A"}, t.TempDir()
	checks, err := contract.Check(t.Context(), w.Options)
	files := restoreFiles(w)
	if a := w.books(t).Accounts[0]; len(files) != 1 || a.Closing != a.Held || a.Held == 0 || verdict.Of(checks) != verdict.Inconclusive ||
		!strings.Contains(fmt.Sprint(err), "ledgerlab restore --wallet-url http://wallet.test "+files[0]) {
		t.Fatalf("%+v %v %+v: %v", a, files, checks, err)
	}
	w.front = nil
	return files[0]
}

func TestTheRestoreFileFinishesARunWhoseTokenExpired(t *testing.T) {
	t.Parallel()
	for name, save := range map[string]func(string) string{
		"as written":            func(s string) string { return s },
		"torn in its last line": func(s string) string { return s + `{"event":"se` },
		"saved on Windows":      func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n\r\n") },
	} {
		inWorld(t, nil, func(t *testing.T, w *world) {
			file := expireTokenOnceAIsEmpty(t, w)
			text, err := os.ReadFile(file)
			testkit.Must(t, errors.Join(err, os.WriteFile(file, []byte(save(string(text))), 0o600)))
			if report, err := contract.Finish(t.Context(), file, w.Options, false); err != nil || len(report) != 1 || restoreFiles(w) != nil {
				t.Errorf("%s: %v: %v", name, report, err)
			}
			w.wantRestored(t)
		})
	}
}

func TestFinishingRefusesAnotherWalletAnotherFileAndAnAccountUsedSince(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(t *testing.T, w *world) {
		file := expireTokenOnceAIsEmpty(t, w)
		refused := func(file string, o contract.Options, cause string) {
			t.Helper()
			if _, err := contract.Finish(t.Context(), file, o, false); !errors.Is(err, contract.ErrSetup) || !strings.Contains(err.Error(), cause) {
				t.Errorf("want %q: %v", cause, err)
			}
		}
		elsewhere := w.Options
		elsewhere.URL = "http://other.test"
		refused(file, elsewhere, "is of a run against http://wallet.test")
		refused("restore_test.go", w.Options, "line 1 of")
		w.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/accounts/A/credits",
			strings.NewReader(`{"reference":"salary","amount":900000,"currency":"EUR"}`)))
		refused(file, w.Options, "Someone else")
		refused(file, w.Options, "Someone else")
		_, err := contract.Finish(t.Context(), file, w.Options, true)
		testkit.Must(t, err)
		w.wantRestored(t)
	})
}

func TestRestoringDoesNotRelyOnARepeatPostingOnce(t *testing.T) {
	t.Parallel()
	inWorld(t, withDefect("debit-always-repeats"), func(t *testing.T, w *world) {
		w.brief("A4")
		checks, err := contract.Check(t.Context(), w.Options)
		if summary(checks) != "A4:inconclusive" || !strings.Contains(checks[0].Note, "breach of V2") || strings.Contains(fmt.Sprint(err), "someone") {
			t.Errorf("%+v: %v", checks, err)
		}
		w.wantRestored(t)
	})
}

func TestAStrangersDebitsAreNeitherAViolationNorRefunded(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(t *testing.T, w *world) {
		var debits atomic.Int64
		w.front = func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/debits") && debits.Add(1) == 3 {
				takeFromA(wallet, 250)
			}
			wallet.ServeHTTP(rw, r)
		}
		w.brief("V1")
		w.Accounts = []string{"A"}
		checks, err := contract.Check(t.Context(), w.Options)
		if summary(checks) != "V1:inconclusive" || !strings.Contains(checks[0].Note, "someone else") || err == nil {
			t.Errorf("%+v: %v", checks, err)
		}
		testkit.Equal(t, "the balance", w.books(t).Accounts[0].Closing, 50000-250)
	})
}

func TestLegacyDebitersNeverFailACorrectWallet(t *testing.T) {
	for _, perSecond := range []float64{0.3, 3} {
		eachRun(t, fmt.Sprint(perSecond), func(t *testing.T, seed uint64) {
			inWorld(t, func(c *walletsim.Config) {
				c.Seed, c.Accounts = seed, c.Accounts[:3]
				c.Conditions = walletsim.Conditions{LegacyRate: perSecond, TopUpRate: perSecond, LegacyMin: 100, LegacyMax: 900}
			}, func(t *testing.T, w *world) {
				if *runs == 0 {
					w.brief("V1", "V4", "H1")
				}
				if checks, err := contract.Check(t.Context(), w.Options); verdict.Of(checks) == verdict.Fail || err == nil && perSecond > 1 {
					t.Errorf("%+v: %v", checks, err)
				}
			})
		})
	}
}

func TestASandboxForwardsOnlyToItsAccountsAndUndoesWhatAnotherProgramDid(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.Accounts = []string{"A"}
		sandbox, err := contract.Borrow(t.Context(), w.Options)
		testkit.Must(t, err)
		post := func(path string) error {
			r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(`{"reference":"r","amount":700,"currency":"EUR","ttlSeconds":3600}`))
			r.Header.Set("Idempotency-Key", "k")
			reply, err := sandbox.RoundTrip(r)
			if err == nil {
				err = reply.Body.Close()
			}
			return err
		}
		testkit.Must(t, post("/v1/accounts/A/debits"))
		w.front = func(wallet http.Handler, rw http.ResponseWriter, r *http.Request) {
			wallet.ServeHTTP(rw, r)
			panic(http.ErrAbortHandler)
		}
		for _, path := range []string{"/v2/accounts/A/holds", "/v1/accounts/B/debits", "/v2/holds/unknown/capture", "/admin"} {
			if post(path) == nil {
				t.Errorf("%s was answered", path)
			}
		}
		w.front = nil
		funds, err := sandbox.ReadFunds(t.Context(), "A")
		testkit.Equal(t, "funds", funds, contract.Funds{Balance: 49300, Available: 48600, Currency: "EUR"})
		testkit.Must(t, errors.Join(err, sandbox.Restore(t.Context())))
		w.wantRestored(t)
	})
}
