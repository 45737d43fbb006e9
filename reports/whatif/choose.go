package whatif

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// tieMargin is the share of a setting's earnings by which another may fall short and still count
	// as just as good. Enough seeds can tell any two settings apart, but 3 cents is no reason to loosen a limit.
	tieMargin = 0.01
	// comparisonTail gives comparisons 99% intervals, because one choice rests on several of them.
	comparisonTail = 0.005
)

// choice is the setting to advise. A zero Setting means that stand-in should stay off.
type choice struct {
	Setting
	// rival is set if the choice is too close to call: with more seeds, this setting might be advised instead.
	rival *Setting
	// rivalMayBreak says that the doubt is whether the rival keeps to the budget, and not what it gains.
	rivalMayBreak bool
}

// candidate is a setting that may keep to the budget.
type candidate struct {
	Trial
	safe bool // It surely does.
	gain float64
}

// choose picks from trials, which come tightest first, by their choosing seeds alone. Of the settings
// that surely keep to the budget, it takes the tightest that cannot be told from the one that gains most.
func (a *Assumptions) choose(trials []Trial) choice {
	if len(trials) == 0 {
		return choice{}
	}
	off := candidate{Trial: Trial{Choosing: make([]Outcome, len(trials[0].Choosing))}, safe: true}
	candidates, leader := []candidate{off}, off
	for _, t := range trials {
		risk := a.chanceOverBudget(t.Setting, t.Choosing)
		if risk.Low > float64(a.BudgetRisk) {
			continue
		}
		c := candidate{t, risk.High <= float64(a.BudgetRisk), stat.Mean(values(t.Choosing, a.gain), nil)}
		candidates = append(candidates, c)
		if c.safe && c.gain > leader.gain {
			leader = c
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return a.keepsUp(c, leader).High < 0 })
	at := slices.IndexFunc(candidates, func(c candidate) bool { return c.safe })
	advised := candidates[at]

	// A tighter candidate would win if it proved safe. A looser one would win if it proved safe and clearly better.
	var rivals []candidate
	for i, c := range candidates {
		if i < at || i > at && a.keepsUp(advised, c).Low < 0 {
			rivals = append(rivals, c)
		}
	}
	if len(rivals) == 0 {
		return choice{Setting: advised.Setting}
	}
	rival := slices.MaxFunc(rivals, func(x, y candidate) int { return cmp.Compare(x.gain, y.gain) })
	return choice{advised.Setting, &rival.Setting, !rival.safe}
}

// keepsUp estimates how far c's gain lies above the least that counts as just as good as the other's.
// It compares them seed by seed, so the luck of each crowd cancels out.
func (a *Assumptions) keepsUp(c, other candidate) Estimate {
	leads := make([]float64, len(c.Choosing))
	for seed, theirs := range other.Choosing {
		leads[seed] = a.gain(c.Choosing[seed]) - a.gain(theirs) + tieMargin*a.earned(theirs)
	}
	return mean(leads, comparisonTail)
}
