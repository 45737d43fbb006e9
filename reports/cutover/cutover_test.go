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
		p, n := history.Payment{ID: id, Key: id, Account: id, Amount: 1, Mode: "HOLD_CAPTURE", State: "CAPTURED", CreatedAt: at, DecidedAt: at + 20*time.Millisecond, ChangedAt: at}, i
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
	return New(&r.History, history.Window{To: r.EndedAt + 1}, Margins{DeclineRate: 0.01, P99: 100 * time.Millisecond})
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
	const gone, fine, unsure = "no-go", "go", "too little data"
	for name, c := range map[string]struct {
		rollout *rollout
		want    [4]string
	}{
		"alike":                 {half(0, nil), [4]string{fine, fine, fine, fine}},
		"no payments":           {new(rollout), [4]string{unsure, unsure, unsure, unsure}},
		"too few holds":         {new(rollout).stage(1, 499, 5000, nil), [4]string{unsure, unsure, unsure, unsure}},
		"never side by side":    {new(rollout).stage(0, 0, 1000, nil).stage(100, 1000, 0, nil), [4]string{unsure, unsure, unsure, unsure}},
		"3% more declines":      {half(30, decline), [4]string{gone, fine, fine, fine}},
		"0.8% more declines":    {half(8, decline), [4]string{unsure, fine, fine, fine}},
		"one empty account":     {half(30, func(p *history.Payment) { decline(p); p.Account = "empty" }), [4]string{unsure, fine, fine, fine}},
		"5% slow":               {half(50, func(p *history.Payment) { p.DecidedAt += time.Second }), [4]string{fine, gone, fine, fine}},
		"0.9% slow":             {half(9, func(p *history.Payment) { p.DecidedAt += time.Second }), [4]string{fine, unsure, fine, fine}},
		"5% unanswered at till": {slowTill, [4]string{fine, gone, fine, fine}},
		"a failed capture":      {half(1, func(p *history.Payment) { p.State = "CAPTURE_FAILED" }), [4]string{fine, fine, gone, fine}},
		"an hour-old hold":      {half(1, func(p *history.Payment) { p.State = "HELD" }), [4]string{fine, fine, gone, fine}},
		"a fresh hold":          {half(1, func(p *history.Payment) { p.State, p.ChangedAt = "HELD", 59*time.Minute }), [4]string{fine, fine, fine, fine}},
		"an expired hold":       {expiry, [4]string{fine, fine, gone, fine}},
		"one drift":             {half(1, func(p *history.Payment) { p.Drifted = true }), [4]string{fine, fine, fine, unsure}},
		"2% drift":              {half(20, func(p *history.Payment) { p.Drifted = true }), [4]string{fine, fine, fine, gone}},
		"a bad hour for both":   {new(rollout).stage(1, 200, 19800, nil).stage(50, 10000, 10000, badHour), [4]string{fine, fine, fine, fine}},
	} {
		r := c.rollout.report()
		var got [4]string
		for i, m := range r.Measures {
			got[i] = m.Word()
		}
		if got != c.want {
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
