package whatif

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/reports/page"
)

func advise(t *testing.T, a *Assumptions) *Report {
	t.Helper()
	return New(a, sweep(t, a))
}

func wantOnPage(t *testing.T, r *Report, wants ...string) (sheet string) {
	t.Helper()
	dir := t.TempDir()
	testkit.Must(t, r.Write(dir))
	html, _ := os.ReadFile(filepath.Join(dir, page.Index))
	for _, want := range wants {
		if !strings.Contains(page.Text(string(html)), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	rows, _ := os.ReadFile(filepath.Join(dir, CSV))
	return string(rows)
}

// byHand has a budget of 3000 over two outages, a margin of a half, and 200 seeds.
func byHand(trials ...Trial) *Report {
	a := defaults()
	a.Currency, a.Outages, a.LossBudget.Minor, a.Margin, a.Seeds = "EUR", append(a.Outages, 6e10, 6e10), 3000, 0.5, 200
	return New(a, trials)
}

// steady saves the same under every seed. It loses 10 times the seed's number, but 9000 under the first few.
func steady(accountCap, globalCap, saved int64, overBudget int) Trial {
	t := Trial{Setting: Setting{Floor: 500, AccountCap: accountCap, AccountCount: 2, GlobalCap: globalCap}}
	for seed := 1; seed <= 200; seed++ {
		o := Outcome{AtStake: 900_000, Saved: saved, Lost: min(int64(10*seed), globalCap)}
		if seed <= overBudget {
			o.Lost = 9000
		}
		t.Choosing, t.Measuring = append(t.Choosing, o), append(t.Measuring, o)
	}
	return t
}

func TestTheAdviceIsTheTightestOfTheBestSafeSettings(t *testing.T) {
	noisy := steady(100_000, 8000, 50_000, 0)
	for seed := range noisy.Choosing {
		noisy.Choosing[seed].Saved += 2000 + int64(seed%2*2-1)*40_000
	}
	unlucky := steady(10_000, 8000, 50_000, 0)
	unlucky.Measuring = steady(10_000, 8000, 50_000, 5).Measuring
	tight := steady(10_000, 8000, 50_000, 0)
	for name, c := range map[string]struct {
		report     *Report
		accountCap int64
		closeCall  bool
	}{
		"3 cents more":                {byHand(tight, steady(100_000, 8000, 50_003, 0)), 10_000, false},
		"2% more":                     {byHand(tight, steady(100_000, 8000, 51_000, 0)), 100_000, false},
		"more, but perhaps by chance": {byHand(tight, noisy), 10_000, true},
		"more, and over 1 time in 20": {byHand(tight, steady(100_000, 8000, 90_000, 10)), 10_000, false},
		"more, and over 1 time in 33": {byHand(tight, steady(100_000, 8000, 90_000, 6)), 10_000, true},
		"as much, and perhaps risky":  {byHand(tight, steady(100_000, 8000, 50_000, 1)), 10_000, false},
		"riskier when measured":       {byHand(unlucky), 10_000, true},
		"a loss above the margin":     {byHand(steady(10_000, 8000, 1500, 0)), 0, false},
		"only one, perhaps risky":     {byHand(steady(10_000, 8000, 50_000, 2)), 0, true},
	} {
		if got := c.report.choice.AccountCap; got != c.accountCap || len(c.report.CloseCalls()) > 0 != c.closeCall {
			t.Errorf("%s: an account cap of %d, and %q", name, got, c.report.CloseCalls())
		}
	}
}

// With no events in n, the upper end is 1 - 0.025^(1/n). The others are from tables of the exact interval.
func TestAChanceHasTheExactInterval(t *testing.T) {
	for i, pair := range [][2]float64{{chance(0, 200).High, 1 - math.Pow(0.025, 1.0/200)}, {chance(0, 200).Low, 0},
		{chance(5, 10).Low, 0.1871}, {chance(5, 10).High, 0.8129}, {chance(10, 10).High, 1}} {
		if math.Abs(pair[0]-pair[1]) > 1e-4 {
			t.Errorf("%d: got %v, want %v", i, pair[0], pair[1])
		}
	}
}

func TestEnoughSeedsAreUsedToShowTheAcceptedRisk(t *testing.T) {
	a := mustParse(t, edited("budget-risk: 2%", "budget-risk: 0.1%"))
	if n := a.SeedsUsed(); chance(0, n).High > 0.001 || chance(0, n-1).High <= 0.001 {
		t.Error(n)
	}
}

func TestThePageGivesTheAdviceItsRiskAndItsCommand(t *testing.T) {
	advised := steady(10_000, 8000, 50_000, 0)
	advised.Measuring = steady(10_000, 8000, 50_000, 1).Measuring
	sheet := wantOnPage(t, byHand(steady(10_000, 1500, 9000, 0), advised),
		"Simulated, not real money. Advice: switch stand-in on, with a floor of EUR 5.00 a sale, a cap of EUR 100.00 and 2 sales on one account, and a global cap of EUR 80.00.",
		"EUR 30.00 is about 0.5% (between 0.01% and 2.8%, with 95% confidence). In 95 cases out of 100 the loss stays within EUR 19.10, and in 99 within EUR 19.90.",
		"saves EUR 500.00 of the EUR 9,000.00", "loses EUR 10.50. At a margin of 50%, that is a gain of EUR 239.50", "EUR 160.00 over all 2",
		"Too close to call", "whatever happens (number 2)", ">budget: EUR 30.00<", ">1: advised<", ">2<",
		"safeledger switches set standin.account-cap=10000 standin.account-count=2 standin.currency=EUR standin.enabled=true standin.floor=500 standin.global-cap=8000 --reason")
	if !strings.HasSuffix(sheet, "EUR,5.00,100.00,2,80.00,1000200,9000.00,500.00,0,20.00,0.00,measuring\n") {
		t.Error(sheet[len(sheet)-100:])
	}
	wantOnPage(t, byHand(steady(10_000, 8000, 50_000, 50)), "Simulated, not real money. Leave stand-in off", "loss budget of EUR 30.00")
	wantOnPage(t, byHand(steady(10_000, 8000, 0, 0)), "no candidate earns clearly more than it loses")
}

func TestAServiceThatDecidesOtherwiseWithdrawsTheAdvice(t *testing.T) {
	r := byHand(steady(10_000, 8000, 50_000, 0))
	r.Confirmations = []Confirmation{{Decisions: 100, Same: 98}}
	wantOnPage(t, r, "Do not act on this advice", "98 of 100")
}
