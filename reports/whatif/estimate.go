package whatif

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// tailChance is what a 95% confidence interval leaves out at each end.
const tailChance = 0.025

// Estimate is a mean or a chance, and its confidence interval.
type Estimate struct{ Value, Low, High float64 }

func values(outcomes []Outcome, of func(Outcome) float64) []float64 {
	all := make([]float64, len(outcomes))
	for i, o := range outcomes {
		all[i] = of(o)
	}
	return all
}

// mean estimates the mean of at least two values. The interval leaves out tail at each end.
func mean(values []float64, tail float64) Estimate {
	n := float64(len(values))
	middle, deviation := stat.MeanStdDev(values, nil)
	half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-tail) * stat.StdErr(deviation, n)
	return Estimate{middle, middle - half, middle + half}
}

// chance estimates a chance from how many of n trials showed the event. The interval is Clopper and
// Pearson's, which holds its 95% however rare the event is.
func chance(events, n int) Estimate {
	k, rest := float64(events), float64(n-events)
	e := Estimate{Value: k / float64(n), High: 1}
	if k > 0 {
		e.Low = distuv.Beta{Alpha: k, Beta: rest + 1}.Quantile(tailChance)
	}
	if rest > 0 {
		e.High = distuv.Beta{Alpha: k + 1, Beta: rest}.Quantile(1 - tailChance)
	}
	return e
}

// bound is a setting's hard worst case: every outage fills the global cap, and nothing is paid.
func (a *Assumptions) bound(s Setting) int64 { return s.GlobalCap * int64(len(a.Outages)) }

// chanceOverBudget is certainly zero for a setting whose caps cannot reach the budget.
func (a *Assumptions) chanceOverBudget(s Setting, outcomes []Outcome) Estimate {
	if a.bound(s) <= a.LossBudget.Minor {
		return Estimate{}
	}
	over := 0
	for _, o := range outcomes {
		if o.Lost > a.LossBudget.Minor {
			over++
		}
	}
	return chance(over, len(outcomes))
}

// earned is the margin on the saved sales.
func (a *Assumptions) earned(o Outcome) float64 { return float64(a.Margin) * float64(o.Saved) }

// gain is what stand-in is worth: the margin earned, less the loss.
func (a *Assumptions) gain(o Outcome) float64 { return a.earned(o) - float64(o.Lost) }

// Row is one setting's figures, from the seeds that played no part in choosing.
type Row struct {
	Setting
	Number                       int // its place in the table, from 1
	Gain, Saved, Lost            Estimate
	AtStake, SavedSales, Drained float64 // means
	OverBudget                   Estimate
	// These are the losses that 95%, 99%, all but BudgetRisk, and all of the seeds stayed within.
	Loss95, Loss99, LossAtRisk, WorstLoss int64

	Bound     int64
	Efficient bool // No other setting saves as much for a smaller LossAtRisk, or more for the same.
}

func (a *Assumptions) measure(s Setting, outcomes []Outcome) *Row {
	estimate := func(of func(Outcome) float64) Estimate { return mean(values(outcomes, of), tailChance) }
	amount := func(of func(Outcome) int64) Estimate {
		e := estimate(func(o Outcome) float64 { return float64(of(o)) })
		e.Low = max(e.Low, 0)
		return e
	}
	losses := values(outcomes, func(o Outcome) float64 { return float64(o.Lost) })
	slices.Sort(losses)
	loss := func(share float64) int64 { return round(stat.Quantile(share, stat.Empirical, losses, nil)) }
	return &Row{Setting: s, Bound: a.bound(s), Gain: estimate(a.gain), OverBudget: a.chanceOverBudget(s, outcomes),
		Saved:      amount(func(o Outcome) int64 { return o.Saved }),
		Lost:       amount(func(o Outcome) int64 { return o.Lost }),
		AtStake:    amount(func(o Outcome) int64 { return o.AtStake }).Value,
		SavedSales: amount(func(o Outcome) int64 { return int64(o.SavedSales) }).Value,
		Drained:    amount(func(o Outcome) int64 { return o.Drained }).Value,
		Loss95:     loss(0.95), Loss99: loss(0.99), LossAtRisk: loss(1 - float64(a.BudgetRisk)), WorstLoss: loss(1)}
}

func round(n float64) int64 { return int64(math.Round(n)) }
