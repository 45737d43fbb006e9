package main

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/history"
	"safeledger/reports/page"
	"safeledger/reports/whatif"
)

const twoOutages = `
duration: 10m
accounts: {count: 150, balance: 14000}
traffic: {rate: 1, amount: {min: 500, max: 4000}}
service: {breaker-open-max: 5s}
switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 3000, standin.account-cap: 5000, standin.account-count: 2, standin.global-cap: 110000}
faults: [{at: 3m, for: 1m, fault: wallet.outage}, {at: 7m, for: 2m, fault: wallet.outage}]
`

func TestAWhatIfTakesTheFiguresOfTheScenarioThatFilledTheLedger(t *testing.T) {
	h, address := filledLedger(t, fileOf(t, "two.yaml", twoOutages))
	// What the outages really cost is taken from the tills and the wallet, not from the ledger.
	debited := map[string]bool{}
	for _, e := range h.Wallet.Journal {
		debited[e.Reference] = debited[e.Reference] || e.Op == history.OpDebit && e.Result == history.Applied
	}
	var approved, lost int64
	for _, sale := range h.Sales {
		if answer := sale.Decision(); answer.StandIn {
			if approved += sale.Amount; !debited[answer.ID] {
				lost += sale.Amount
			}
		}
	}

	draft := fileOf(t, "draft.yaml", "{seeds: 200, floors: [EUR 20, EUR 30], global-caps: [EUR 1100]}")
	exit, files := reportOn(t, "exposure", "--what-if", draft, "--database-url", address)
	text := files[derivedFile]
	a, err := whatif.Parse(derivedFile, []byte(text))
	if exit != 0 || err != nil || len(a.Outages) != 2 || lost == 0 {
		t.Fatal(exit, err, lost, text)
	}
	var smallBaskets float64
	for _, band := range a.Baskets {
		if band.Max.Minor <= 2000 {
			smallBaskets += float64(band.Share)
		}
	}
	for name, c := range map[string]struct{ got, want, within float64 }{
		"sales rate": {a.SalesRate, 1, 0.01}, "accounts": {float64(a.Accounts), 150, 5}, "repeat customers": {float64(a.RepeatCustomers), 0, 0.1},
		"first outage": {a.Outages[0].Seconds(), 60, 7}, "second outage": {a.Outages[1].Seconds(), 120, 7},
		"small baskets": {smallBaskets, 1500.0 / 3500, 0.05}, "loss rate": {float64(a.LossRate), float64(lost) / float64(approved), 0.001},
	} {
		if t.Logf("%s: %v, and in the scenario %v", name, c.got, c.want); math.Abs(c.got-c.want) > c.within {
			t.Errorf("%s is not within %v", name, c.within)
		}
	}
	// The limits in force are among the candidates, and replaying them gives what really happened.
	replayed := regexp.MustCompile(`(?s)Floor 30.00, account 50.00 in 2 sales, global 1,100.00</td>.*?"Approved">(.*?)<.*?"Lost">(.*?)<`).FindStringSubmatch(files["index.html"])
	if len(replayed) != 3 || replayed[1] != page.Amount(approved, "EUR") || replayed[2] != page.Amount(lost, "EUR") {
		t.Errorf("replayed %q, but %d was approved and %d lost", replayed, approved, lost)
	}

	edited := strings.Replace(text, "\nsales-rate: 1", "\nsales-rate: 0.25 #", 1)
	file := fileOf(t, "mine.yaml", edited)
	_, files = reportOn(t, "exposure", "--what-if", file, "--database-url", address)
	if after, _ := os.ReadFile(file); string(after) != edited || !strings.Contains(files["index.html"], "0.25 a second") || !strings.Contains(files["index.html"], "What really happened") {
		t.Error("a second run must keep and use the edits, and still replay the outages")
	}

	out := t.TempDir()
	for named, written := range map[string]string{"": filepath.Join(out, derivedFile), filepath.Join(out, "new.yaml"): filepath.Join(out, "new.yaml")} {
		command := exposureCommand{Source: recordSource{DatabaseURL: &address}, WhatIf: optionalFile{true, named}, Out: out}
		_, err := command.assumptions(t.Context())
		if made, _ := os.ReadFile(written); err != nil || !strings.Contains(string(made), "# Assumed: a range to start from.\nfloors: [") {
			t.Errorf("with the file %q: %v\n%s", named, err, made)
		}
	}
}

func TestFreshFiguresSetAnEditedFileAside(t *testing.T) {
	path := fileOf(t, derivedFile, "edited")
	testkit.Must(t, saveDerived(path, []byte("fresh")))
	testkit.Must(t, saveDerived(path, []byte("fresh")))
	kept, _ := os.ReadFile(filepath.Join(filepath.Dir(path), previousFile))
	testkit.Equal(t, "the earlier file", string(kept), "edited")
}
