package cutover

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

type rollout struct{ history.History }

// stage adds an hour at a percentage. spoil edits the nth payment of each cohort.
func (r *rollout) stage(percent, holds, debits int, spoil func(n int, p *history.Payment)) *rollout {
	at := r.EndedAt
	r.EndedAt += time.Hour
	r.Ledger.Switches = append(r.Ledger.Switches, history.SwitchChange{At: at, HoldPercent: percent})
	for i := range holds + debits {
		id := fmt.Sprint(len(r.Ledger.Payments))
		p, n := history.Payment{ID: id, Key: id, Account: id, Amount: 1, Currency: "EUR", Mode: "HOLD_CAPTURE", State: "CAPTURED", CreatedAt: at, DecidedAt: at + 20*time.Millisecond, ChangedAt: at}, i
		if i >= holds {
			p.Mode, p.State, n = "DIRECT_DEBIT", "DEBITED", i-holds
		}
		if spoil != nil {
			spoil(n, &p)
		}
		r.Ledger.Payments = append(r.Ledger.Payments, p)
	}
	return r
}

func (r *rollout) report() *Report {
	return New(&r.History, history.Window{To: r.EndedAt + 1}, Margins{DeclineRate: 0.01, P99: 100 * time.Millisecond, Soak: 2 * time.Hour})
}

func firstHolds(count int, edit func(*history.Payment)) func(int, *history.Payment) {
	return func(n int, p *history.Payment) {
		if n < count && p.Mode == "HOLD_CAPTURE" {
			edit(p)
		}
	}
}

func decline(p *history.Payment) { p.State, p.Reason = "DECLINED", "INSUFFICIENT_FUNDS" }

func TestTheVerdictFollowsEachMeasure(t *testing.T) {
	half := func(count int, edit func(*history.Payment)) *rollout {
		return new(rollout).stage(50, 1000, 1000, firstHolds(count, edit))
	}
	badHour := func(n int, p *history.Payment) {
		if n%10 == 0 {
			decline(p)
		}
	}
	slowTill, expiry := half(0, nil), half(0, nil)
	for _, p := range slowTill.Ledger.Payments[:50] {
		slowTill.Sales = append(slowTill.Sales, history.Sale{Key: p.Key})
	}
	expiry.Wallet.Journal = []history.Entry{{Op: history.OpExpire, Reference: "3"}}
	stuckRefunds := func(r *rollout) *rollout {
		for i := range 2 {
			p := &r.Ledger.Payments[1000+i]
			p.State, p.Queue = "REVERSAL_PENDING", "dead"
		}
		return r
	}
	state := func(name string) func(*history.Payment) { return func(p *history.Payment) { p.State = name } }
	slow := func(p *history.Payment) { p.DecidedAt += time.Second }
	cancelledExpiry := half(4, state("REVERSED"))
	cancelledExpiry.Wallet = expiry.Wallet
	const tooFew = "money-lost? decline-rate? p99? orphaned-holds? drift?"
	// A measure that is no go is listed with ! for no-go, or ? for too little data.
	for name, c := range map[string]struct {
		rollout *rollout
		want    string
	}{
		"alike":                 {half(0, nil), ""},
		"no payments":           {new(rollout), tooFew},
		"too few holds":         {new(rollout).stage(1, 499, 5000, nil), tooFew},
		"3% more declines":      {half(30, decline), "decline-rate!"},
		"0.8% more declines":    {half(8, decline), "decline-rate?"},
		"one empty account":     {half(30, func(p *history.Payment) { decline(p); p.Account = "empty" }), "decline-rate?"},
		"5% slow":               {half(50, slow), "p99!"},
		"0.9% slow":             {half(9, slow), "p99?"},
		"5% unanswered at till": {slowTill, "p99!"},
		"a failed capture":      {half(1, state("CAPTURE_FAILED")), "money-lost!"},
		"an hour-old hold":      {half(1, state("HELD")), "orphaned-holds!"},
		"a fresh hold":          {half(1, func(p *history.Payment) { p.State, p.ChangedAt = "HELD", 59*time.Minute }), ""},
		"a ten-minute-old hold": {half(1, func(p *history.Payment) { p.State, p.ChangedAt = "CAPTURING", 50*time.Minute }), "orphaned-holds?"},
		"an expired hold":       {expiry, "money-lost!"},
		"one drift":             {half(1, func(p *history.Payment) { p.Drifted = true }), "drift?"},
		"2% drift":              {half(20, func(p *history.Payment) { p.Drifted = true }), "drift!"},
		"a bad hour for both":   {new(rollout).stage(1, 200, 19800, nil).stage(50, 10000, 10000, badHour), ""},

		"a failed hold, collected late":        {half(1, state("DEBITED")), "money-lost!"},
		"a cancelled sale's hold expired":      {cancelledExpiry, "orphaned-holds!"},
		"a loss beside stuck refunds":          {stuckRefunds(half(1, state("CAPTURE_FAILED"))), "money-lost!"},
		"a stuck capture beside stuck refunds": {stuckRefunds(half(1, state("CAPTURING"))), "orphaned-holds!"},
		"a stuck release beside stuck refunds": {stuckRefunds(half(1, state("REVERSAL_PENDING"))), ""},

		"a soak that has just begun":   {half(0, nil).stage(100, 1000, 0, nil), "soak?"},
		"a full soak":                  {half(0, nil).stage(100, 500, 0, nil).stage(100, 500, 0, nil), ""},
		"a soak that began again":      {half(0, nil).stage(100, 500, 0, nil).stage(0, 0, 9, nil).stage(100, 500, 0, nil), "soak?"},
		"a soak with more declines":    {half(0, nil).stage(100, 1000, 0, firstHolds(60, decline)).stage(100, 1, 0, nil), "soak-decline-rate!"},
		"a slow soak":                  {half(0, nil).stage(100, 1000, 0, firstHolds(60, slow)).stage(100, 1, 0, nil), "soak-p99!"},
		"a good soak after a bad half": {half(30, decline).stage(100, 1000, 0, nil).stage(100, 1, 0, nil), "decline-rate!"},
		"a loss in the soak":           {half(0, nil).stage(100, 9, 0, firstHolds(1, state("CAPTURE_FAILED"))), "money-lost! soak? soak-decline-rate? soak-p99? orphaned-holds? drift?"},
		"a soak with no direct debits": {new(rollout).stage(100, 1000, 0, nil).stage(100, 1, 0, nil), "money-lost? soak-decline-rate? soak-p99? orphaned-holds? drift?"},
	} {
		r := c.rollout.report()
		var doubts []string
		for _, m := range r.Measures {
			if m.Verdict != verdict.Pass {
				doubts = append(doubts, m.Name+map[verdict.Verdict]string{verdict.Fail: "!", verdict.Inconclusive: "?"}[m.Verdict])
			}
		}
		if got := strings.Join(doubts, " "); got != c.want {
			t.Errorf("%s: got %v, want %v\n%v", name, got, c.want, r.Measures)
		}
		if err := r.Write(t.TempDir()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestANoGoReachesThePageAndThePipeline(t *testing.T) {
	dir, r := t.TempDir(), new(rollout).stage(50, 1000, 1000, firstHolds(30, decline)).report()
	if err := r.Write(dir); err != nil || r.Verdict != verdict.Fail {
		t.Fatal(r.Verdict, err)
	}
	for file, want := range map[string]string{"index.html": "No-go: holds do worse than direct debits on decline rate.", "result.json": `"verdict": "fail"`, "junit.xml": "<failure"} {
		if text, _ := os.ReadFile(filepath.Join(dir, file)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
}

func TestMoneyLostByHoldsLeadsThePageAsMoney(t *testing.T) {
	r := new(rollout).stage(50, 1000, 1000, firstHolds(1, func(p *history.Payment) { p.State, p.Amount = "CAPTURE_FAILED", 249_900 })).report()
	if got := r.Conclusion()[0]; got != "No-go: holds lost EUR\u00a02,499.00 in 1 approved sale." {
		t.Error(got)
	}
}

func TestASoakIsComparedWithDirectDebitsFromBeforeThePeriod(t *testing.T) {
	r := new(rollout).stage(50, 1000, 1000, nil).stage(100, 1000, 0, nil).stage(100, 1000, 0, nil)
	report := New(&r.History, history.Window{From: 90 * time.Minute, To: r.EndedAt}, Margins{DeclineRate: 0.01, Soak: time.Hour})
	if report.Verdict != verdict.Pass || len(report.Hold) != 1000 || len(report.Control) != 1000 {
		t.Error(report.Conclusion(), report.Measures)
	}
}

// With no successes in n, Wilson's upper end is z²/(n+z²); at one half, the ends are 0.5 ± z/(2√(n+z²)).
func TestIntervalsMatchTheirClosedForms(t *testing.T) {
	none, half := wilson(0, 100), wilson(0.5, 100)
	gap := difference(half, half)
	for i, pair := range [][2]float64{{none.low, 0}, {none.high, 0.03699}, {half.low, 0.40383}, {half.high, 0.59617}, {gap.high, 0.09617 * math.Sqrt2}} {
		if math.Abs(pair[0]-pair[1]) > 1e-4 {
			t.Errorf("%d: got %v, want %v", i, pair[0], pair[1])
		}
	}
}
