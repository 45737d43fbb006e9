package whatif

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"safeledger/reports/page"
	"safeledger/service/money"
	"safeledger/service/switches"
)

// CSV is the file that lists each setting under each seed.
const CSV = "what-if.csv"

//go:embed tradeoff.html
var tradeoffHTML string

var tradeoffPage = page.New(tradeoffHTML)

// Write writes the page and the CSV into dir.
func (r *Report) Write(dir string) error {
	sheet := page.NewSheet("currency", "floor", "account_cap", "account_count", "global_cap", "seed",
		"simulated_at_stake", "simulated_saved", "simulated_saved_sales", "simulated_lost")
	decimal := func(minor int64) string { return money.Decimal(minor, r.Currency) }
	for _, t := range r.Trials {
		for i, o := range t.Outcomes {
			sheet.Row(r.Currency, decimal(t.Floor), decimal(t.AccountCap), strconv.FormatInt(t.AccountCount, 10), decimal(t.GlobalCap), strconv.Itoa(i+1),
				decimal(o.AtStake), decimal(o.Saved), strconv.Itoa(o.SavedSales), decimal(o.Lost))
		}
	}
	return errors.Join(page.Write(dir, tradeoffPage, r), sheet.Write(dir, CSV))
}

// Money is an amount of the sweep's currency.
func (r *Report) Money(minor int64) string { return page.Money(minor, r.Currency) }

// Amount is Money without the currency's code, for tables that name it once.
func (r *Report) Amount(minor int64) string { return page.Amount(minor, r.Currency) }

// Seeds is how many times each setting was simulated.
func (r *Report) Seeds() int { return len(r.Trials[0].Outcomes) }

// Command is the command line that puts a setting in force.
func (r *Report) Command(row *Row) string {
	return "safeledger switches set " + switches.Pairs(row.Switches(r.Currency)) + ` --reason "chosen from the what-if sweep"`
}

// Conclusion gives the recommendation first, and then the evidence for it.
func (r *Report) Conclusion() []string {
	best := r.Best
	if best == nil {
		return []string{
			fmt.Sprintf("Leave stand-in off, or try other limits: in simulation, no candidate saved sales within the loss budget of %s.", r.Money(r.Budget)),
			fmt.Sprintf("With stand-in off, sales worth about %s are declined.", r.Money(r.Rows[0].AtStake.Mean)),
		}
	}
	return []string{
		fmt.Sprintf("Within a loss budget of %s, the best setting is a floor of %s with a global cap of %s.", r.Money(r.Budget), r.Money(best.Floor), r.Money(best.GlobalCap)),
		fmt.Sprintf("In simulation it saves %s of the %s in sales that would be declined, and loses %s, on average. The worst loss in %d seeds was %s.",
			r.Money(best.Saved.Mean), r.Money(best.AtStake.Mean), r.Money(best.Lost.Mean), r.Seeds(), r.Money(best.Lost.Most)),
		fmt.Sprintf("If the assumptions are wrong, the caps still stop the loss at %s%s.", r.Money(best.GlobalCap), r.perOutage(best)),
	}
}

func (r *Report) perOutage(row *Row) string {
	if r.Outages == 1 {
		return ""
	}
	return fmt.Sprintf(" an outage, or %s over all %d", r.Money(row.Bound), r.Outages)
}

// Facts are a setting and its figures.
func (r *Report) Facts(row *Row) []page.Fact {
	interval := func(e Estimate) string {
		return fmt.Sprintf("%s (%s to %s)", r.Money(e.Mean), r.Amount(e.Low), r.Amount(e.High))
	}
	return []page.Fact{
		{Label: "Floor: the largest sale", Value: r.Money(row.Floor)},
		{Label: "Cap on one account", Value: r.Money(row.AccountCap)},
		{Label: "Open sales on one account", Value: page.Count(int(row.AccountCount))},
		{Label: "Global cap", Value: r.Money(row.GlobalCap)},
		{Label: "Saved, simulated mean", Value: interval(row.Saved) + " in " + page.Plural(int(row.SavedSales.Mean), "sale")},
		{Label: "Lost, simulated mean", Value: interval(row.Lost)},
		{Label: "Worst simulated loss", Value: r.Money(row.Lost.Most)},
		{Label: "Hard worst case", Value: r.Money(row.Bound)},
	}
}

// Figure plots what each setting saves against what it loses.
func (r *Report) Figure() page.Figure {
	major := func(minor int64) float64 { return page.Major(float64(minor), r.Currency) }
	frontier := page.Series{Name: "efficient frontier", Style: page.Curve, Colour: page.Sky}
	within := page.Series{Name: "worst loss within the budget", Style: page.Dots, Colour: page.Blue}
	over := page.Series{Name: "worst loss over the budget", Style: page.Crosses, Colour: page.Vermilion}
	best := page.Series{Name: "best setting", Style: page.Highlight, Colour: page.Black}
	var intervals []page.Series
	for _, row := range slices.Backward(r.Rows) {
		x, y := major(row.Lost.Mean), major(row.Saved.Mean)
		if row.Within {
			within.Add(x, y)
		} else {
			over.Add(x, y)
		}
		if row == r.Best {
			best.Add(x, y)
		}
		if row.Efficient {
			frontier.Add(x, y)
			interval := page.Series{Style: page.Curve, Colour: page.Grey}
			interval.Add(major(row.Lost.Low), y)
			interval.Add(major(row.Lost.High), y)
			intervals = append(intervals, interval)
		}
	}
	intervals[0].Name = "95% interval of the mean loss"
	return page.Chart{Title: "Sales saved against losses (simulated)", Wide: true,
		Caption: "One mark for each setting; up and to the left is better. No setting beats one on the frontier on both counts.",
		X:       page.Axis{Label: "Mean loss (" + r.Currency + ")"}, Y: page.Axis{Label: "Mean sales saved (" + r.Currency + ")"},
		Series: append(intervals, frontier, within, over, best)}.Draw()
}
