package external_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/external"
	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/testkit"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	quietDay    = "duration: 1s\ntraffic: {rate: 20, amount: {min: 100, max: 102}}\naccounts: {count: 3}\n"
	lostReplies = quietDay + "faults: [{fault: wallet.lose-reply, share: 40%}]"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// site is what a team sets up by hand.
type site struct {
	process.Cleanup
	log         process.Log
	api, wallet string
}

func newSite(t *testing.T) *site {
	s := &site{}
	t.Cleanup(func() { _ = s.Close() })
	s.log = must(s.Log(t.TempDir(), "service"))(t)
	s.api, s.wallet = must(s.Port(t.Context(), process.Loopback))(t).Addr, must(s.Port(t.Context(), process.Loopback))(t).Addr
	return s
}

func (s *site) options(key string, wait time.Duration) external.Options {
	return external.Options{TillURLs: []string{"http://" + s.api + "/"}, WalletListen: s.wallet, Terms: chaos.Terms{TillKey: key, SettleWindow: time.Second, Wait: wait}}
}

func play(t *testing.T, o external.Options, scenario string) *history.History {
	t.Helper()
	service := must(external.Open(t.Context(), o))(t)
	defer service.Close()
	return must(service.Run(t.Context(), must(scenarios.Parse("s.yaml", []byte(scenario)))(t)))(t)
}

func failed(h *history.History) (names []string) {
	for _, check := range invariants.Judge(h) {
		if check.Verdict == verdict.Fail {
			names = append(names, check.Name)
		}
	}
	return names
}

func TestOurServicePassesTwiceOnOneLedgerWhateverItsReferencesAre(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	bin, _ := testkit.Binaries(t)
	deployment := live.Deployment{Bin: bin, DatabaseURL: testkit.DurableDatabase(t)}
	key := must(deployment.SetUp(t.Context(), "shop"))(t)
	must(deployment.Serve(t.Context(), &s.Cleanup, s.log, map[string]string{
		"listen": s.api, "wallet-url": "http://" + s.wallet, "settle-window": "1s", "backoff-max": "1s", "breaker-open": "1s", "breaker-open-max": "1s",
	}))(t)
	if _, err := external.Open(t.Context(), s.options("slk_wrong", time.Minute)); err == nil || !strings.Contains(err.Error(), "refuses the till key") {
		t.Errorf("with a wrong key: %v", err)
	}
	for range 2 {
		h := play(t, s.options(key, time.Minute), strings.Replace(lostReplies, "rate: 20", "rate: 20, reversals: 30%", 1))
		for i := range h.Wallet.Journal { // Another team would choose others.
			h.Wallet.Journal[i].Reference = strings.ToUpper("their-" + h.Wallet.Journal[i].Reference)
		}
		if names := failed(h); names != nil || !invariants.MoneyIsRight(h) {
			t.Fatalf("%v failed: %+v", names, invariants.Judge(h))
		}
		checkDoctoredJournalsFail(t, *h)
		if err := deployment.SetSwitches(t.Context(), "the second run", "rollout.hold-capture-percent=50"); err != nil {
			t.Fatal(err)
		}
	}
}

func TestThePipelinedPeerStrandsMoneyOnlyWhenRepliesAreLost(t *testing.T) {
	t.Parallel()
	s, bin := newSite(t), filepath.Join(t.TempDir(), "peers")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../../cmd/bench/peers", "-o", bin, ".")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	env := []string{"PEERS_DATABASE_URL=" + testkit.Database(t)}
	must(process.Output(t.Context(), bin, env, "setup"))(t)
	peer := must(process.Launch(s.log, bin, env, "-listen", s.api, "-wallet-url", "http://"+s.wallet, "pipelined"))(t)
	s.Add(peer.Stop)
	if err := process.Await(t.Context(), peer.Done(), process.Accepts(s.api)); err != nil {
		t.Fatal(err)
	}
	for scenario, strands := range map[string]bool{quietDay: false, lostReplies: true} {
		h := play(t, s.options("any", time.Second), scenario)
		if names := failed(h); slices.Contains(names, "declined-is-free") != strands && len(h.Starved)+len(h.Stalls) == 0 || strands && invariants.MoneyIsRight(h) {
			t.Errorf("%s\nfailed %v", scenario, names)
		}
	}
}

// checkDoctoredJournalsFail repeats or drops all the movements of a kind in a history that passes.
func checkDoctoredJournalsFail(t *testing.T, h history.History) {
	t.Helper()
	journal := h.Wallet.Journal
	for _, c := range []struct {
		op    string
		times int
	}{{history.OpDebit, 2}, {history.OpDebit, 0}, {history.OpCredit, 2}, {history.OpCredit, 0}} {
		h.Wallet.Journal = nil
		for _, entry := range journal {
			times := 1
			if entry.Op == c.op {
				times = c.times
			}
			h.Wallet.Journal = append(h.Wallet.Journal, slices.Repeat([]history.Entry{entry}, times)...)
		}
		if names := failed(&h); len(h.Wallet.Journal) != len(journal) && len(names) == 0 {
			t.Errorf("with each %s %d times nothing fails", c.op, c.times)
		}
	}
}
