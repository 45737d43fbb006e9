package main

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"safeledger/chaos/sim"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/invariants/history"
	"safeledger/scenarios"
)

// reportOn runs a reporting command, and gives its exit code and its files' text.
func reportOn(t *testing.T, args ...string) (exit int, files map[string]string) {
	t.Helper()
	out := t.TempDir()
	parsed, err := kong.Must(&struct{}{}, append(commands, kong.BindTo(t.Context(), (*context.Context)(nil)))...).Parse(append(args, "--out", out))
	if err != nil {
		return 2, nil
	}
	exit, files = exitCode(parsed.Run()), map[string]string{}
	entries, _ := os.ReadDir(out)
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(out, entry.Name()))
		files[entry.Name()] = strings.ReplaceAll(string(text), "\u00a0", " ")
	}
	return exit, files
}

func fileOf(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// threeStandIns starts at midnight on 1 January 2000, as every simulation does.
const threeStandIns = `
duration: 30s
accounts: {count: 2, balance: 1000, currency: JPY}
switches: {standin.enabled: true, standin.currency: JPY, standin.floor: 800, standin.account-cap: 2000, standin.account-count: 5, standin.global-cap: 4000}
faults: [{at: 5s, for: 20s, fault: wallet.outage}]
sales:
  - {at: 1s, account: 1, amount: 100}
  - {at: 2s, account: 2, amount: 900}
  - {at: 10s, account: 1, amount: 300}
  - {at: 11s, account: 2, amount: 700}
  - {at: 20s, account: 1, amount: 50}
  - {at: 21s, account: 1, amount: 801}
`

// filledLedger simulates a scenario on PostgreSQL. It returns the ledger's URL for a role that can only read.
func filledLedger(t *testing.T, file string) (*history.History, string) {
	t.Helper()
	server, err := scratchdb.Start(t.Context(), scratchdb.Options{})
	if err != nil {
		testkit.Missing(t, err)
	}
	t.Cleanup(func() { _ = server.Close() })
	address, _, err := server.NewDatabase(t.Context()) // It goes with the server.
	testkit.Must(t, err)
	database, err := sim.OpenPostgres(t.Context(), address)
	testkit.Must(t, err)
	defer database.Close()
	s, err := scenarios.Load(file)
	testkit.Must(t, err)
	h, err := sim.Run(t.Context(), s, sim.Options{Ledger: database})
	testkit.Must(t, err)
	readOnly, err := url.Parse(address)
	testkit.Must(t, err)
	readOnly.RawQuery += "&default_transaction_read_only=on&role=pg_read_all_data"
	return h, readOnly.String()
}

func saved(t *testing.T, h *history.History) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run"+history.Extension)
	testkit.Must(t, h.Save(path))
	return path
}

func TestExposureGivesTheSameFiguresFromAScenarioAHistoryAndAReadOnlyLedger(t *testing.T) {
	file := fileOf(t, "three.yaml", threeStandIns)
	h, address := filledLedger(t, file)
	inLedger := func(args ...string) []string { return append(args, "--database-url", address) }

	const whole = "approved JPY 1,050 in 3 sales. Of that, JPY 350 was recovered, JPY 700 is lost so far, and nothing is outstanding"
	for _, c := range []struct {
		want string
		args []string
	}{
		{whole, []string{file}}, {whole, []string{saved(t, h)}}, {whole, inLedger()},
		{whole, inLedger("--from", "2000-01-01", "--to", "2000-01-01")},
		{"JPY 50 in 1 sale, on top of JPY 1,000 carried in. Of that, nothing was recovered, nothing is lost so far, and JPY 1,050 is outstanding",
			inLedger("--from", "2000-01-01T00:00:15Z", "--to", "2000-01-01T01:00:22+01:00")},
		{"JPY 0 in 0 sales, on top of JPY 700 carried in", inLedger("--from", "2000-02-01")},
		{"no money was at risk", inLedger("--to", "1999-12-31")},
	} {
		if exit, files := reportOn(t, append([]string{"exposure"}, c.args...)...); exit != 0 || !strings.Contains(files["index.html"], c.want) {
			t.Errorf("%v: exit %d, and no %q; the payments:\n%s", c.args, exit, c.want, files["payments.csv"])
		}
	}
	if exit, files := reportOn(t, inLedger("cutover", "--to", "2000-01-02")...); exit != 3 || !strings.Contains(files["index.html"], "3 payments") {
		t.Errorf("cutover from the ledger: exit %d\n%s", exit, files["summary.md"])
	}
	t.Setenv(databaseURLVariable, address)
	if _, files := reportOn(t, "exposure"); !strings.Contains(files["index.html"], "<p>Stand-in "+whole) {
		t.Error("the ledger in the environment was not read")
	}
	if _, files := reportOn(t, "exposure", file); !strings.Contains(files["index.html"], "<p>Simulated, not real money. Stand-in "+whole) {
		t.Error("a named run must win over the environment, and say that it is simulated")
	}
}

func TestCutoverExitsByItsAnswer(t *testing.T) {
	const rollout = "duration: 30s\ntraffic: {rate: 50}\naccounts: {count: 1000}\nswitches: {rollout.hold-capture-percent: 50}\n"
	for want, text := range map[int]string{
		0: rollout,
		1: rollout + "faults: [{fault: wallet.latency, operation: hold, delay: 300ms}]",
		3: strings.Replace(rollout, "30s", "5s", 1),
	} {
		if exit, files := reportOn(t, "cutover", fileOf(t, "rollout.yaml", text)); exit != want || files["result.json"] == "" {
			t.Errorf("exit %d, want %d\n%s", exit, want, files["summary.md"])
		}
	}
}

func TestASoakInALedgerIsComparedWithDirectDebitsFromBeforeThePeriod(t *testing.T) {
	_, address := filledLedger(t, fileOf(t, "soak.yaml",
		"{duration: 40s, traffic: {rate: 1}, faults: [{at: 10s, fault: switches.set, set: {rollout.hold-capture-percent: 100}}]}"))
	exit, files := reportOn(t, "cutover", "--database-url", address, "--from", "2000-01-01T00:00:20Z", "--to", "2000-01-02")
	for _, want := range []string{"the soak has lasted 48 h of the 7 days required", "20 payments by hold in the soak at 100%, and 10 by direct debit"} {
		if exit != 3 || !strings.Contains(files["index.html"], want) {
			t.Errorf("exit %d, and no %q\n%s", exit, want, files["summary.md"])
		}
	}
}

func TestCutoverJudgesASavedHistoryFirst(t *testing.T) {
	h, err := loadOrSimulate(t.Context(), "cutover")
	testkit.Must(t, err)
	if exit, files := reportOn(t, "cutover", saved(t, h)); exit != 0 || !strings.Contains(files["index.html"], "The last step is the soak") {
		t.Fatalf("as it ran: exit %d\n%s", exit, files["summary.md"])
	}
	if exit, files := reportOn(t, "cutover", saved(t, h), "--soak", "7d"); exit != 3 || !strings.Contains(files["index.html"], "of the 7 days required") {
		t.Errorf("with a week's soak required: exit %d\n%s", exit, files["summary.md"])
	}
	for _, e := range h.Wallet.Journal {
		if e.Op == history.OpCapture && e.Result == history.Applied {
			h.Wallet.Journal = append(h.Wallet.Journal, e)
		}
	}
	if exit, files := reportOn(t, "cutover", saved(t, h)); exit != 1 || !strings.Contains(files["junit.xml"], "at-most-once") {
		t.Errorf("with every hold captured twice: exit %d\n%s", exit, files["summary.md"])
	}
}

func TestAWhatIfEndsInTheCommandThatAppliesIt(t *testing.T) {
	file := fileOf(t, "what-if.yaml", `{currency: kwd, outages: [10s], sales-rate: 1, accounts: 100, known-accounts: 100%, loss-budget: 0, drainers: 0%,
baskets: [{min: 100, max: 100}], balances: [{min: 9000, max: 9000}], floors: [50, 100], global-caps: [500], account-caps: [500], account-counts: [5]}`)
	if exit, files := reportOn(t, "exposure", "--what-if", file); exit != 0 || !strings.Contains(files["index.html"], "standin.floor=100 standin.global-cap=500") {
		t.Errorf("exit %d\n%s", exit, files["index.html"])
	}
}

func TestBadInputToAReportExitsTwoAndWritesNothing(t *testing.T) {
	for _, args := range [][]string{
		{"exposure", "no-such-scenario"},
		{"exposure", fileOf(t, "cut"+history.Extension, "\x1f\x8b")},
		{"exposure", "--what-if", fileOf(t, "empty.yaml", "")},
		{"exposure", "late-landing", "--what-if", "x.yaml"},
		{"exposure", "--from", "2026-03-01"},
		{"exposure", "--database-url", "::", "--from", "01/03/2026"},
		{"exposure", "--database-url", "::", "--from", "2026-03-02", "--to", "2026-03-01"},
		{"cutover", "late-landing", "--database-url", "::"},
		{"cutover", "--database-url", ""},
		{"cutover", "--database-url="},
		{"cutover", ""},
		{"cutover", "--soak", "a week"},
		{"exposure", "--database-url", " "},
		{"exposure", "--database-url", "::", "--from", ""},
		{"exposure", "--what-if", ""},
		{"exposure", "--what-if"},
		{"cutover", "--decline-margin", "1"},
		{"cutover", "--decline-margin", "5"},
	} {
		if exit, files := reportOn(t, args...); exit != 2 || len(files) > 0 {
			t.Errorf("%v: exit %d, %d files", args, exit, len(files))
		}
	}
	t.Setenv(databaseURLVariable, "")
	if exit, _ := reportOn(t, "cutover"); exit != 2 {
		t.Errorf("an empty %s: exit %d", databaseURLVariable, exit)
	}
}
