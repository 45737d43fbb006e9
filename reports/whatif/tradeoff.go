package whatif

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"safeledger/reports/page"
)

// Setting is one candidate, in minor units.
type Setting struct{ Floor, AccountCap, AccountCount, GlobalCap int64 }

// Switches are the switches that put the setting in force.
func (s Setting) Switches(currency string) map[string]string {
	text := func(n int64) string { return strconv.FormatInt(n, 10) }
	return map[string]string{
		"standin.enabled": "true", "standin.currency": currency, "standin.floor": text(s.Floor),
		"standin.account-cap": text(s.AccountCap), "standin.account-count": text(s.AccountCount), "standin.global-cap": text(s.GlobalCap),
	}
}

// Outcome is what one setting did under one seed, over all the outages.
type Outcome struct {
	AtStake    int64 // every sale that found the wallet unavailable
	Saved      int64 // approved in stand-in, and then paid
	SavedSales int
	Lost       int64 // approved in stand-in, and never paid
}

// Trial is one setting's outcomes, one for each seed.
type Trial struct {
	Setting
	Outcomes []Outcome
}

// Sweep is everything that was simulated.
type Sweep struct {
	Currency    string
	Outages     int // how many outages each Outcome adds up
	Budget      int64
	Assumptions []page.Fact
	Trials      []Trial
}

// Estimate is an amount over the seeds.
type Estimate struct {
	Mean, Low, High int64 // the mean and its 95% confidence interval
	Most            int64 // the largest seen
}

// Row is one setting's figures.
type Row struct {
	Setting
	AtStake, Saved, SavedSales, Lost Estimate
	// Bound is the hard worst case: every outage fills the global cap, and nothing is paid.
	Bound     int64
	Efficient bool // no other setting saves as much for less, or more for as little
	Within    bool // the worst loss seen is within the budget
}

// Report is a Sweep with each setting's estimates, and the recommended settings.
type Report struct {
	Sweep
	Rows []*Row // most saved first
	// Best saves the most of those whose worst seen loss is within the budget, and
	// Safest of those whose Bound is. Either is nil if no such setting saves anything.
	Best, Safest *Row
}

// New builds the report on a sweep. Every trial must have at least two outcomes.
func New(sweep Sweep) *Report {
	r := &Report{Sweep: sweep}
	for _, t := range sweep.Trials {
		row := &Row{Setting: t.Setting, Bound: t.GlobalCap * int64(sweep.Outages),
			AtStake:    estimate(t.Outcomes, func(o Outcome) int64 { return o.AtStake }),
			Saved:      estimate(t.Outcomes, func(o Outcome) int64 { return o.Saved }),
			SavedSales: estimate(t.Outcomes, func(o Outcome) int64 { return int64(o.SavedSales) }),
			Lost:       estimate(t.Outcomes, func(o Outcome) int64 { return o.Lost })}
		row.Within = row.Lost.Most <= sweep.Budget
		r.Rows = append(r.Rows, row)
	}
	// Among settings with equal results the tightest comes first, because a higher cap adds risk and saves nothing.
	slices.SortStableFunc(r.Rows, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(b.Saved.Mean, a.Saved.Mean), cmp.Compare(a.Lost.Mean, b.Lost.Mean), cmp.Compare(a.GlobalCap, b.GlobalCap),
			cmp.Compare(a.Floor, b.Floor), cmp.Compare(a.AccountCap, b.AccountCap), cmp.Compare(a.AccountCount, b.AccountCount))
	})
	leastLost := int64(math.MaxInt64)
	for _, row := range r.Rows {
		row.Efficient = row.Lost.Mean < leastLost
		leastLost = min(leastLost, row.Lost.Mean)
		if row.Saved.Mean > 0 && row.Within {
			r.Best = cmp.Or(r.Best, row)
		}
		if row.Saved.Mean > 0 && row.Bound <= sweep.Budget {
			r.Safest = cmp.Or(r.Safest, row)
		}
	}
	return r
}

func estimate(outcomes []Outcome, of func(Outcome) int64) Estimate {
	var e Estimate
	values := make([]float64, len(outcomes))
	for i, o := range outcomes {
		values[i] = float64(of(o))
		e.Most = max(e.Most, of(o))
	}
	n := float64(len(values))
	mean, deviation := stat.MeanStdDev(values, nil)
	half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)
	e.Mean, e.Low, e.High = int64(math.Round(mean)), int64(math.Round(max(mean-half, 0))), int64(math.Round(mean+half))
	return e
}
