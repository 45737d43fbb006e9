package whatif

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"safeledger/internal/testkit"
)

var (
	calibrationFiles = flag.Int("calibration-files", 2, "how many assumptions files the advice is checked on")
	serviceSeeds     = flag.Int("service-seeds", 0, "under how many seeds the sweep's means are compared with the whole service's")
)

// variedFile is the nth of a series of small files that differ in every assumption. Four budgets in
// five are near what one of its settings loses in a bad case, where advice is hardest to give.
func variedFile(t *testing.T, n int) *Assumptions {
	random := rand.New(rand.NewPCG(uint64(n), 21))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	a := mustParse(t, fmt.Appendf(nil, `{currency: %s, outages: %s, %s, accounts: %s, repeat-customers: %s, known-accounts: %s, baskets: %s, %s,
legacy: {rate: %s}, drainers: %s, margin: %s, floors: %s, global-caps: %s, account-caps: %s, account-counts: %s, budget-risk: %s, loss-budget: 0}`,
		pick("EUR", "JPY", "KWD"), pick("[3m]", "[1m, 2m]", "[30s, 30s, 4m]", "[6m]"),
		pick("sales-rate: 0.5", "sales-rate: 1", "sales-rate: 2", "sales-by-hour: [0,0,0,0,0,0,0,1,1,1,2,2,3,2,1,1,2,3,2,1,1,0,0,0]"),
		pick("60", "500", "100000"), pick("0%", "10%", "40%"), pick("50%", "80%", "100%"),
		pick("[{min: 100, max: 6000}]", "[{share: 80%, min: 100, max: 1500}, {share: 20%, min: 1500, max: 12000}]"),
		pick("loss-rate: 0.5%", "loss-rate: 4%", "balances: [{min: 0, max: 100000}]", "balances: [{share: 5%, min: 0, max: 3000}, {share: 95%, min: 3000, max: 300000}]"),
		pick("0", "0.01", "0.05"), pick("0%", "0.2%", "0.5%"), pick("20%", "35%", "60%"),
		pick("[1000, 2500, 5000]", "[1500, 3000, 10000]", "[2000, 2200]"), pick("[50000, 150000, 1000000]", "[100000, 300000]"),
		pick("[10000, 100000]", "[5000]"), pick("[3]", "[1, 5]"), pick("2%", "2%", "5%", "10%")))
	settings := a.Settings()
	losses := values(a.outcomes(t.Context(), settings[random.IntN(len(settings)):][:1], 3_000_001, 500, func() {})[0], func(o Outcome) float64 { return float64(o.Lost) })
	slices.Sort(losses)
	a.LossBudget.Minor = round(stat.Quantile([]float64{0.97, 0.98, 0.99, 1, 1}[n%5], stat.Empirical, losses, nil))
	if n%5 == 4 {
		a.LossBudget.Minor *= 2
	}
	return a
}

func TestTheStatedChanceHoldsOnFreshSeedsAndOnlyACloseCallFlips(t *testing.T) {
	const freshSeeds, firstFreshSeed = 2000, 2_000_001
	var stated, inside, flips, closeCalls int
	for n := range *calibrationFiles {
		few := variedFile(t, n)
		many := *few
		few.Seeds, many.Seeds = 200, 2000
		first, second := advise(t, few), advise(t, &many)
		flipped, tooClose := first.choice.Setting != second.choice.Setting, len(first.CloseCalls()) > 0
		if flipped && !tooClose {
			t.Errorf("file %d: the advice went from %+v to %+v without a warning", n, first.choice.Setting, second.choice.Setting)
		}
		if flipped {
			flips++
		}
		if tooClose {
			closeCalls++
		}
		for _, r := range []*Report{first, second} {
			if r.Advised == nil {
				t.Logf("file %d, %d seeds: off", n, r.Seeds)
				continue
			}
			fresh := r.outcomes(t.Context(), []Setting{r.Advised.Setting}, firstFreshSeed, freshSeeds, func() {})[0]
			over := float64(len(slices.DeleteFunc(fresh, func(o Outcome) bool { return o.Lost <= r.LossBudget.Minor })))
			said := r.Advised.OverBudget
			t.Logf("file %d, %d seeds: %v, stated %.4f, fresh %.4f, close call %t", n, r.Seeds, r.Advised.Setting, said, over/freshSeeds, len(r.CloseCalls()) > 0)
			if stated++; over/freshSeeds >= said.Low && over/freshSeeds <= said.High {
				inside++
				continue
			}
			// The fresh seeds are a sample too. They contradict the statement if no chance in its interval makes them likely.
			atLeast, atMost := distuv.Binomial{N: freshSeeds, P: said.High}.Survival(over-1), distuv.Binomial{N: freshSeeds, P: said.Low}.CDF(over)
			if min(atLeast, atMost) < tailChance {
				t.Errorf("file %d, %d seeds: stated %+v, but %v of %d fresh seeds passed the budget", n, r.Seeds, said, over, freshSeeds)
			}
		}
	}
	t.Logf("%d of %d fresh shares lay inside the stated interval; at 200 seeds %d files were too close to call, and %d flipped", inside, stated, closeCalls, flips)
}

func TestTheSweepsMeansAreThoseOfTheWholeService(t *testing.T) {
	if *serviceSeeds == 0 {
		t.Skip("it is slow; ask for it with -service-seeds")
	}
	for _, setting := range []Setting{{3000, 10000, 3, 1e8}, {5000, 10000, 3, 300_000}} {
		var ruleSaved, ruleLost, moreSaved, moreLost []float64
		for seed := range *serviceSeeds {
			// The length varies, because it decides when the service notices that the wallet is back.
			a := mustParse(t, edited("[10m]", fmt.Sprintf("[%ds]", 240+seed*37%60), "sales-rate: 5 ", "sales-rate: 3 "))
			c, err := a.confirmOne(t.Context(), setting, a.Outages[0], seed)
			testkit.Must(t, err)
			ruleSaved, moreSaved = append(ruleSaved, float64(c.Rule.Saved)), append(moreSaved, float64(c.Service.Saved-c.Rule.Saved))
			ruleLost, moreLost = append(ruleLost, float64(c.Rule.Lost)), append(moreLost, float64(c.Service.Lost-c.Rule.Lost))
		}
		saved, lost := mean(moreSaved, comparisonTail), mean(moreLost, comparisonTail)
		t.Logf("%v: the rule saves %.0f and loses %.0f; the service saves %.0f more and loses %.0f more", setting, stat.Mean(ruleSaved, nil), stat.Mean(ruleLost, nil), saved, lost)
		if max(saved.Low, lost.Low) > 0 || min(saved.High, lost.High) < 0 {
			t.Error("they differ by more than chance")
		}
	}
}
