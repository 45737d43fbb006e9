package teamwallet

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"safeledger/chaos/live"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/invariants"
	"safeledger/invariants/contract"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/walletsim"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const shortScenario = `
duration: 2s
accounts: {count: 10, balance: 200000}
traffic: {rate: 20, reversals: 20%}
legacy: {rate: 3, top-ups: 3}
service: {settle-window: 2s, stale-after: 1s, sweep-every: 500ms, claim-lease: 3s, backoff-max: 1s, revive-every: 2s}
switches: {rollout.hold-capture-percent: 50}
faults: [{fault: wallet.lose-reply, share: 20%}]`

// runAgainst runs a short scenario against a wallet that carries out every fifth debit or hold of the service,
// and then leaves the answer to misanswer. It wants the accounts restored, and the one that was not named untouched.
func runAgainst(ctx context.Context, t *testing.T, misanswer func(http.ResponseWriter)) (*history.History, error) {
	if _, err := scratchdb.Binaries(ctx); err != nil {
		testkit.PostgresImage(t)
	}
	service, _ := testkit.Binaries(t)
	simulated, err := walletsim.New(walletsim.Defaults())
	testkit.Must(t, err)
	var takes atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/accounts/C") {
			t.Errorf("%s names an account that was not given", r.URL.Path)
		}
		isTake := r.Method == http.MethodPost && (strings.HasSuffix(r.URL.Path, "/debits") || strings.HasSuffix(r.URL.Path, "/holds"))
		if isTake && r.Header.Get("X-Deadline") != "" && takes.Add(1)%5 == 0 {
			simulated.ServeHTTP(httptest.NewRecorder(), r)
			misanswer(w)
		} else {
			simulated.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	w, err := Open(ctx, contract.Options{URL: server.URL, Accounts: []string{"A", "B"}, Rate: contract.DefaultRate, SettleWindow: time.Second})
	testkit.Must(t, err)
	s, err := scenarios.Parse("short.yaml", []byte(shortScenario))
	testkit.Must(t, err)
	h, runErr := w.Run(ctx, s, live.Options{ServiceBin: service})

	books, err := simulated.Books(t.Context(), time.Now())
	testkit.Must(t, err)
	for _, a := range books.Accounts {
		if a.Closing != a.Opening || a.Held != 0 {
			t.Errorf("not restored: %+v; %v", a, w.Unrestored())
		}
	}
	return h, runErr
}

func TestAWalletThatLosesItsOwnRepliesPasses(t *testing.T) {
	t.Parallel()
	h, err := runAgainst(t.Context(), t, func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) })
	testkit.Must(t, err)
	testkit.Equal(t, "faults, with the wallet's own", len(h.Faults), 2)
	for _, check := range invariants.Judge(h) {
		// Other tests share the cores here, so a check may be inconclusive, and speed is the gate's to judge.
		if check.Verdict == verdict.Fail && !invariants.IsObjective(check.Name) || check.Name == invariants.WalletKeepsItsWord && check.Examined == 0 {
			t.Errorf("%+v", check)
		}
	}
}

func TestAWalletThatLiesAboutUnavailableFails(t *testing.T) {
	t.Parallel()
	h, err := runAgainst(t.Context(), t, func(w http.ResponseWriter) {
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, `{"code":"UNAVAILABLE"}`)
	})
	testkit.Must(t, err)
	if checks := fmt.Sprint(invariants.Judge(h)); !strings.Contains(checks, invariants.WalletKeepsItsWord+" fail") || !strings.Contains(checks, "answered UNAVAILABLE") {
		t.Errorf("the lie is not named: %s", checks)
	}
}

func TestAnInterruptedRunPutsTheMoneyBack(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := runAgainst(ctx, t, func(http.ResponseWriter) { interrupt() }); err == nil {
		t.Error("the run was not interrupted")
	}
}
