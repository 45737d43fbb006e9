package whatif

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
)

// plain has only sales of 100 during one 30 s outage, so that outcomes can be reasoned out.
func plain(t *testing.T, pairs ...string) *Assumptions {
	t.Helper()
	return mustParse(t, []byte(strings.NewReplacer(pairs...).Replace(`{currency: EUR, outages: [30s], sales-rate: 1, accounts: 1000000000, loss-budget: 0, seeds: 2,
baskets: [{min: 100, max: 100}], floors: [99, 100], global-caps: [1050], account-caps: [500], account-counts: [5],
known-accounts: 100%, drainers: 0%, balances: [{min: 150, max: 150}]}`)))
}

func sweep(t *testing.T, a *Assumptions) []Trial {
	t.Helper()
	trials, err := a.Sweep(t.Context(), func() {})
	testkit.Must(t, err)
	return trials
}

func TestASettingSavesOrLosesWhatItsLimitsAllow(t *testing.T) {
	// The global cap has room for ten sales.
	for name, c := range map[string]struct {
		assumptions *Assumptions
		want        Outcome
	}{
		"funded accounts":  {plain(t), Outcome{AtStake: 3000, Saved: 1000, SavedSales: 10}},
		"a cent short":     {plain(t, "150", "99"), Outcome{AtStake: 3000, Lost: 1000}},
		"unknown accounts": {plain(t, "100%", "0%"), Outcome{AtStake: 3000}},
		"one account":      {plain(t, "1000000000", "1"), Outcome{AtStake: 3000, Saved: 100, SavedSales: 1, Lost: 400}},
		"two outages":      {plain(t, "150", "0", "[30s]", "[30s, 20s]"), Outcome{AtStake: 5000, Lost: 2000}},
		"all never paid":   {plain(t, "balances: [{min: 150, max: 150}]", "loss-rate: 100%"), Outcome{AtStake: 3000, Lost: 1000}},
		"all drainers":     {plain(t, "drainers: 0%", "drainers: 100%"), Outcome{AtStake: 3000, Lost: 1000, Drained: 1000}},
	} {
		trials := sweep(t, c.assumptions)
		for seed, got := range trials[1].Measuring {
			if underFloor := trials[0].Measuring[seed]; got != c.want || underFloor.Saved+underFloor.Lost != 0 {
				t.Fatalf("%s: got %+v, and with a lower floor %+v", name, got, underFloor)
			}
		}
	}
}

func TestADrainerTakesAllThatTheAccountsLimitsAllow(t *testing.T) {
	// The one customer buys once for 100, and then tries sales as large as the floor.
	a := plain(t, "[30s]", "[1000s]", "sales-rate: 1", "sales-rate: 0.001", "drainers: 0%", "drainers: 100%",
		"[99, 100]", "[300]", "[500]", "[550, 1000]", "[5]", "[2, 9]")
	var most []int64
	for _, trial := range sweep(t, a) {
		most = append(most, a.measure(trial.Setting, trial.Measuring).WorstLoss)
	}
	testkit.Equal(t, "the worst losses", fmt.Sprint(most), "[400 550 400 1000]")
}

func TestASweepRepeatsExactlyAndMeasuresOnOtherCrowds(t *testing.T) {
	a := mustParse(t, edited("[10m]", "[20s, 20s]", "seeds: 1000", "seeds: 200"))
	first := sweep(t, a)
	if !reflect.DeepEqual(first, sweep(t, a)) {
		t.Error("two sweeps differ")
	}
	seen := map[Outcome]bool{}
	for _, o := range append(first[24].Choosing, first[24].Measuring...) {
		seen[o] = true
	}
	testkit.Equal(t, "different outcomes", len(seen), 400)
}

func TestSkippingHigherCapsChangesNoOutcome(t *testing.T) {
	a := mustParse(t, edited("[10m]", "[5m]", "[3]", "[1, 3]"))
	settings := a.Settings()
	for seed := range 10 {
		var l lender
		l.meet(a, 0, seed)
		totals := make([]Outcome, len(settings))
		l.lendAll(settings, totals)
		for i, setting := range settings {
			alone, _ := l.lend(setting)
			testkit.Equal(t, fmt.Sprint(setting), totals[i], alone)
		}
	}
}

func TestAnInterruptedSweepGivesNoResult(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := plain(t).Sweep(ctx, interrupt); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestACrowdFollowsTheAssumptions(t *testing.T) {
	a := mustParse(t, edited("[10m]", "[2h]", "accounts: 5000", "accounts: 100000000", "rate: 0.5", "rate: 2000", "0.2%", "10%"))
	var l lender
	l.meet(a, 0, 1)
	var known, drainers, poor, rich, debited, small, ordinary float64
	for _, c := range l.customers {
		switch {
		case !c.known:
			continue
		case c.drainer:
			drainers++
		case c.opening < 20000:
			poor++
		default:
			if rich++; c.left < c.opening {
				debited++
			}
		}
		known++
	}
	for _, s := range l.sales[:l.walletBack] {
		if s.amount > 0 {
			ordinary++
		}
		if s.amount > 0 && s.amount < 1500 {
			small++
		}
	}
	for name, pair := range map[string][2]float64{
		"known": {known / float64(len(l.customers)), 0.8}, "drainers": {drainers / known, 0.1}, "poor": {poor / (poor + rich), 0.15},
		"small baskets": {small / ordinary, 0.6}, "sales rate": {ordinary / 7200, 5}, "debited": {debited / rich, 1 - math.Exp(-2000*7200/1e8)},
		"repeats": {1 - float64(len(l.customers))/float64(len(l.buyers)), 0.05},
	} {
		if math.Abs(pair[0]-pair[1]) > 0.01 {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestAnOutageMayStartInAnyHour(t *testing.T) {
	a := plain(t, "sales-rate: 1", "sales-by-hour: ["+strings.Repeat("0, ", 18)+"4, 4, 4, 4, 4, 4]", "seeds: 2", "seeds: 2000")
	stakes := values(sweep(t, a)[0].Measuring, func(o Outcome) float64 { return float64(min(o.AtStake, 1)) })
	if busy := mean(stakes, 0.0005); busy.Low > 0.25 || busy.High < 0.25 {
		t.Errorf("%+v of the outages met sales, want a quarter", busy)
	}
}

func TestTheRuleAloneAndTheWholeServiceMakeTheSameDecisions(t *testing.T) {
	// This outage is too short to open the breaker, so no sale stands in after it, and the money lent agrees too.
	short := mustParse(t, edited("[10m]", "[90s]", "sales-rate: 5 ", "sales-rate: 0.5 ", "accounts: 5000", "accounts: 12", "rate: 0.5,", "rate: 0,", "0.2%", "0%", "3%", "43%", "85%", "45%"))
	busy := mustParse(t, edited("[10m]", "[2m]", "accounts: 5000", "accounts: 200", "0.2%", "10%"))
	for name, setting := range map[string]Setting{
		"floor":         {2000, 1e6, 1000, 1e8},
		"account cap":   {15000, 6000, 1000, 1e8},
		"account count": {15000, 1e6, 2, 1e8},
		"global cap":    {15000, 1e6, 1000, 30000},
		"all four":      {5000, 8000, 3, 400_000},
	} {
		for _, a := range []*Assumptions{short, busy} {
			c, err := a.confirmOne(t.Context(), setting, a.Outages[0], 7)
			testkit.Must(t, err)
			if c.Same != c.Decisions || c.Decisions < 45 || c.Rule.Saved == 0 || a == short && c.Rule.Saved+c.Rule.Lost != c.Service.Saved+c.Service.Lost {
				t.Errorf("%s: %+v", name, c)
			}
		}
	}
}

func TestTheRuleAloneAndTheWholeServiceLoseTheSameSales(t *testing.T) {
	// With one sale an account and no debits by other systems, the order of collection cannot matter.
	a := mustParse(t, edited("[10m]", "[45s]", "sales-rate: 5 ", "sales-rate: 1 ", "rate: 0.5,", "rate: 0,", "0.2%", "10%", "3%", "43%", "85%", "45%"))
	c, err := a.confirmOne(t.Context(), Setting{5000, 10000, 1, 1e6}, a.Outages[0], 1)
	testkit.Must(t, err)
	if c.Rule.Saved != c.Service.Saved || c.Rule.Lost != c.Service.Lost || c.Rule.Lost == 0 || c.Rule.Saved == 0 {
		t.Errorf("%+v", c)
	}
}

func TestAnOutageTooLargeForTheWholeServiceIsScaledDown(t *testing.T) {
	a := mustParse(t, edited("[10m]", "[1h]", "sales-rate: 5 ", "sales-rate: 555 ", "accounts: 5000", "accounts: 9000000"))
	small, scale := a.scaledDown(time.Hour)
	if sales := small.mostSales(time.Hour); sales > confirmedSales || sales < confirmedSales*9/10 || small.Accounts != a.Accounts/scale {
		t.Error(sales, scale, small.Accounts)
	}
}

func BenchmarkOneSeedOfAnHourAtTwentySalesASecond(b *testing.B) {
	a := mustParse(b, edited("[10m]", "[1h]", "sales-rate: 5 ", "sales-rate: 20 ", "accounts: 5000", "accounts: 500000", "000.00", "000000.00"))
	settings := a.Settings()
	b.ReportAllocs()
	a.outcomes(b.Context(), settings, 1, b.N, func() {})
}
