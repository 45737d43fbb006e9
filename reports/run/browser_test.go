package run_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"safeledger/internal/testkit"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/cutover"
	"safeledger/reports/exposure"
	"safeledger/reports/page"
	"safeledger/reports/run"
	"safeledger/reports/whatif"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page in this folder")

const markup = `<img src=x class=injected><script>document.title="ran"</script>`

// busy is a run with something for every part of every page.
func busy() *history.History {
	const second, sales = time.Second, 2400
	random := rand.New(rand.NewPCG(1, 2))
	h := &history.History{Header: history.Header{Scenario: markup, Source: "name: " + markup, World: "sim", Seed: 1, Instances: 2, EndedAt: 170 * second,
		Start: time.Date(2026, 3, 1, 23, 59, 0, 0, time.UTC), Settings: history.Settings{SettleWindow: 30 * second}}}
	h.Faults = []history.Fault{{Kind: "wallet.late-landing", Fired: 9, Window: history.Window{From: 10 * second, To: 25 * second}},
		{Kind: "wallet.outage", Fired: 1, Window: history.Window{From: 50 * second, To: 90 * second}}}
	for i, percent := range []int{10, 50} {
		h.Ledger.Switches = append(h.Ledger.Switches, history.SwitchChange{At: time.Duration(i) * 30 * second, Who: markup, Why: markup + strings.Repeat("w", 200),
			Changed: "standin.global-cap=900000000", HoldPercent: percent, StandIn: true, Currency: "KWD", Floor: 4_000_000, GlobalCap: 900_000_000 + int64(i)*2e8})
	}
	for i := range sales {
		at, took, id := time.Duration(i)*50*time.Millisecond, time.Duration(5e6+random.IntN(2e7)), fmt.Sprintf("00000000-0000-7000-8000-%012d", i)
		p := history.Payment{ID: id, Key: "k" + id, Account: fmt.Sprint("KW0000", 1000+i%300), Amount: 1 + random.Int64N(5_000_000), Currency: "KWD",
			Mode: []string{"DIRECT_DEBIT", "HOLD_CAPTURE"}[i%2], State: "DEBITED", CreatedAt: at}
		switch late := time.Duration(15+random.IntN(20)) * second; {
		case h.Faults[0].Overlaps(at, at) && i%5 == 0:
			p.State, p.Reason, took = "REVERSED", "WALLET_TIMEOUT", 1100*time.Millisecond
			h.Ledger.Events = append(h.Ledger.Events, history.Event{PaymentID: id, At: at + took, Type: "PaymentDeclined", From: "PENDING", To: "REVERSAL_PENDING"})
			if late > 30*second {
				h.Ledger.Events = append(h.Ledger.Events, history.Event{PaymentID: id, At: at + 39*second, Type: "ReconciliationDriftDetected", From: "REVERSED", To: "REVERSAL_PENDING"})
			}
			h.Wallet.Journal = append(h.Wallet.Journal,
				history.Entry{ReceivedAt: at, At: at + late, Op: history.OpDebit, Result: history.Applied, Reference: id, Amount: p.Amount, Currency: "KWD", Faults: []int{0}, Unclear: true},
				history.Entry{ReceivedAt: at + 40*second, At: at + 40*second, Op: history.OpCredit, Result: history.Applied, Reference: "rev-" + id, Amount: p.Amount, Currency: "KWD"})
		case h.Faults[1].Overlaps(at, at) && (p.Amount > 4_000_000 || i%3 == 0):
			p.State, p.Reason, p.Limit = "DECLINED", "WALLET_UNAVAILABLE", []string{"unknown-account", "floor", "floor"}[i%3]
		case h.Faults[1].Overlaps(at, at):
			p.Mode, p.Exposure, p.ReleasedAt = "STAND_IN", "RELEASED", 80*second+late
		}
		p.DecidedAt, p.ChangedAt = at+took, max(at+took, p.ReleasedAt)
		h.Ledger.Payments = append(h.Ledger.Payments, p)
		h.Sales = append(h.Sales, history.Sale{Key: p.Key, Account: p.Account, Amount: p.Amount, Currency: "KWD", PlannedAt: at, Exchanges: []history.Exchange{
			{Kind: history.Pay, Instance: 1, SentAt: at, DoneAt: at + took, Code: 201 * min(i%700, 1), ID: id, Reason: p.Reason, StandIn: p.Exposure != ""}}})
	}
	for i := range 170 {
		h.Samples = append(h.Samples, history.Sample{At: time.Duration(i) * second, Backlog: i % 100, Dead: i % 100 / 90, OldestWork: time.Duration(i%100) * second, OpenBreakers: i % 100 / 50 * 2})
	}
	return h
}

func writePages(t *testing.T, dir string) {
	t.Helper()
	h, production := busy(), busy()
	production.World, production.Faults = "", nil
	engineer, err := run.New(filepath.Join(dir, "engineer"), "Chaos")
	if err != nil {
		t.Fatal(err)
	}
	engineer.Add(verdict.Run{Scenario: "contract", Checks: []verdict.Check{{Name: "H1", Verdict: verdict.Inconclusive, Note: markup}}}, nil)
	engineer.Add(verdict.Run{Scenario: markup, World: "sim", Seed: 1, Payments: len(h.Sales), Replay: "ledgerlab run " + strings.Repeat("long/", 40), Checks: []verdict.Check{
		{Name: "declined-is-free", Verdict: verdict.Fail, Violations: []verdict.Violation{{Message: markup, Key: h.Sales[205].Key, Evidence: markup}}}}}, h)
	_, err = engineer.Finish(io.Discard)
	assumptions, parseErr := whatif.Parse("example.yaml", whatif.Example)
	if parseErr != nil {
		t.Fatal(parseErr)
	}
	assumptions.Outages = []time.Duration{20 * time.Second}
	trials, sweepErr := assumptions.Sweep(t.Context(), func() {})
	advice := whatif.New(assumptions, trials)
	advice.Origins = []whatif.Origin{{Field: "outages", Source: whatif.FromLedger, Note: markup}}
	for _, err := range []error{err, sweepErr,
		exposure.New(h, exposure.Whole(h)).Write(filepath.Join(dir, "exposure")),
		exposure.New(production, history.Window{From: time.Minute, To: 3 * time.Minute}).Write(filepath.Join(dir, "ledger")),
		cutover.New(h, exposure.Whole(h), cutover.Margins{DeclineRate: 0.01, P99: time.Second}).Write(filepath.Join(dir, "cutover")),
		advice.Write(filepath.Join(dir, "what-if")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// faultsOfPage runs in the browser, and lists what a reader would trip over.
const faultsOfPage = `(() => {
	const faults = [], all = selector => [...document.querySelectorAll(selector)], box = e => e.getBoundingClientRect();
	if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push("the page scrolls sideways");
	if (all("script, img, link, iframe, .injected").length || document.title == "ran") faults.push("markup became elements");
	if (!document.body.innerText.includes("<img src=x")) faults.push("markup does not show as text");
	if (performance.getEntriesByType("resource").length) faults.push("the page loads other files");
	if (box(document.querySelector(".conclusion p")).bottom > innerHeight) faults.push("the conclusion is not on the first screen");
	for (const figure of all("figure")) {
		const plots = [...figure.querySelectorAll("svg")].filter(svg => box(svg).width > 0), title = figure.querySelector("b").innerText;
		if (plots.length != 1 || !figure.querySelector(".legend li")) { faults.push(title + ": no single plot with a legend"); continue }
		const frame = box(plots[0]), labels = [...plots[0].querySelectorAll("text")];
		if (labels.filter(label => /[A-Za-z]{3}/.test(label.textContent)).length < 2) faults.push(title + ": an axis has no label");
		for (const label of labels) {
			const b = box(label);
			if (b.left < frame.left - 1 || b.right > frame.right + 1 || b.top < frame.top - 2 || b.bottom > frame.bottom + 2) faults.push(title + ": cut off: " + label.textContent);
			if (b.height < 10) faults.push(title + ": too small to read: " + label.textContent);
		}
	}
	return [all("figure").length + " figures", ...faults];
})()`

func TestEveryPageReadsWellInChromium(t *testing.T) {
	dir := t.TempDir()
	writePages(t, dir)
	// The sandbox cannot start as root or in most containers, and these pages are our own.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Need(t, "chromium")), chromedp.NoSandbox, chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	defer stop()
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	defer closeBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	for name, figures := range map[string]int{"engineer": 8, "exposure": 1, "ledger": 2, "cutover": 2, "what-if": 2} {
		for _, width := range []int64{1280, 360} {
			if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 740), chromedp.Navigate("file://"+filepath.Join(dir, name, page.Index))); err != nil {
				t.Fatal(err)
			}
			got, err := chromedp.Run(ctx, chromedp.Evaluate[[]string](faultsOfPage))
			if err != nil || len(got) != 1 || got[0] != fmt.Sprint(figures, " figures") {
				t.Errorf("%s at %d px: %q, %v", name, width, got, err)
			}
			if *screenshots != "" {
				picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
				if err != nil || os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600) != nil {
					t.Error("no screenshot", err)
				}
			}
		}
	}
}
