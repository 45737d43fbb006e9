package whatif

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"safeledger/reports/page"
)

// This file puts a report into words. The page calls a seed a trial.

// Money is an amount of the report's currency.
func (r *Report) Money(minor int64) string { return page.Money(minor, r.Currency) }

// Amount is Money without the currency's code, for tables that name it once.
func (r *Report) Amount(minor int64) string { return page.Amount(minor, r.Currency) }

// Mean is Amount for a mean.
func (r *Report) Mean(minor float64) string { return r.Amount(round(minor)) }

// Chance is a chance to two digits.
func (*Report) Chance(share float64) string { return page.Percent(significant(share, 2)) }

// SalesInWords is the limit on one account's sales, such as "3 sales".
func (s Setting) SalesInWords() string { return page.Plural(int(s.AccountCount), "sale") }

// Limits names all four limits of a setting.
func (r *Report) Limits(s Setting) string {
	return fmt.Sprintf("a floor of %s a sale, a cap of %s and %s on one account, and a global cap of %s",
		r.Money(s.Floor), r.Money(s.AccountCap), s.SalesInWords(), r.Money(s.GlobalCap))
}

// OverOutages says which outages the figures add up.
func (r *Report) OverOutages() string {
	if len(r.Outages) == 1 {
		return "in an outage of " + page.Span(r.Outages[0])
	}
	return "over " + page.Plural(len(r.Outages), "outage")
}

// Conclusion gives the advice first, and then the evidence for it.
func (r *Report) Conclusion() []string {
	row, budget := r.Advised, r.Money(r.LossBudget.Minor)
	if row == nil {
		why := "no candidate earns clearly more than it loses"
		if slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.Gain.Low > tieMargin*float64(r.Margin)*row.Saved.Value }) {
			why = "no candidate that is worth having is sure enough to keep within the loss budget of " + budget
		}
		return []string{page.Simulated + "Leave stand-in off, or try other limits: " + why + ".",
			fmt.Sprintf("With stand-in off, sales worth about %s are declined %s.", r.Money(round(r.Rows[0].AtStake)), r.OverOutages())}
	}
	risk := fmt.Sprintf("The chance of losing more than the budget of %s is %s.", budget, r.overBudget(row))
	return []string{
		page.Simulated + "Advice: switch stand-in on, with " + r.Limits(row.Setting) + ".",
		fmt.Sprintf("%s In 95 cases out of 100 the loss stays within %s, and in 99 within %s.", risk, r.Money(row.Loss95), r.Money(row.Loss99)),
		fmt.Sprintf("On average, %s, it saves %s of the %s in sales that would be declined, and loses %s. At a margin of %s, that is a gain of %s.",
			r.OverOutages(), r.Money(round(row.Saved.Value)), r.Money(round(row.AtStake)), r.Money(round(row.Lost.Value)), r.Margin, r.Money(round(row.Gain.Value))),
		fmt.Sprintf("If the assumptions are wrong, the global cap still stops the loss at %s%s.", r.Money(row.GlobalCap), r.perOutage(row)),
	}
}

func (r *Report) overBudget(row *Row) string {
	if row.Bound <= r.LossBudget.Minor {
		return "0%, because the caps do not allow it"
	}
	e := row.OverBudget
	interval := fmt.Sprintf("between %s and %s, with 95%% confidence", r.Chance(e.Low), r.Chance(e.High))
	if e.Value == 0 { // A bare 0% would be read as a promise.
		return fmt.Sprintf("%s: it happened in none of %s", interval, page.Plural(r.SeedsUsed(), "trial"))
	}
	return fmt.Sprintf("about %s (%s)", r.Chance(e.Value), interval)
}

func (r *Report) perOutage(row *Row) string {
	if len(r.Outages) == 1 {
		return ""
	}
	return fmt.Sprintf(" an outage, or %s over all %d", r.Money(row.Bound), len(r.Outages))
}

// CloseCalls says why more seeds might give other advice. It is empty if they would not.
func (r *Report) CloseCalls() (doubts []string) {
	const opening, remedy = "Too close to call: ", " More trials may settle it: raise their number (seeds) in the assumptions file."
	if r.Advised != nil && r.Advised.OverBudget.High > float64(r.BudgetRisk) {
		doubts = append(doubts, fmt.Sprintf("in the trials that measured it, this setting's chance of going over the budget may be above the %s that you accept.", r.BudgetRisk))
	}
	if r.choice.rival != nil {
		rival := r.row(*r.choice.rival)
		doubt := "may prove better by enough to matter."
		if r.choice.rivalMayBreak {
			doubt = fmt.Sprintf("would be advised if its chance of going over the budget proved to be below the %s that you accept.", r.BudgetRisk)
		}
		doubts = append(doubts, fmt.Sprintf("setting %d, with %s, has an average gain of %s, and %s", rival.Number, r.Limits(rival.Setting), r.Money(round(rival.Gain.Value)), doubt))
	}
	for i := range doubts {
		doubts[i] = opening + doubts[i]
	}
	if len(doubts) > 0 {
		doubts[len(doubts)-1] += remedy
	}
	return doubts
}

// Warnings are what a reader must know before acting on the advice.
func (r *Report) Warnings() []string {
	warnings := r.CloseCalls()
	if r.Contradicted() {
		warnings = append(warnings, "Do not act on this advice: the whole service decided some sales otherwise than these figures suppose. Tell the service's engineers.")
	}
	const busier = 1.5
	if expected := r.Rows[0].AtStake; r.Past != nil && r.outagesArePast() && float64(r.Past.AtStake) > busier*expected {
		warnings = append(warnings, fmt.Sprintf("Your real outages met %s in sales, but outages as long at a random time of day meet only %s. "+
			"If outages tend to come when you are busy, raise the sales rate in the assumptions file.", r.Money(r.Past.AtStake), r.Money(round(expected))))
	}
	var assumed []string
	for _, f := range r.Basis() {
		if f.Source == Assumed {
			assumed = append(assumed, strings.ToLower(f.Label)+" ("+f.Field+")")
		}
	}
	if len(assumed) > 0 {
		warnings = append(warnings, "These had to be assumed, so check them before you sign: "+page.List(assumed)+".")
	}
	return warnings
}

func (r *Report) outagesArePast() bool {
	return slices.ContainsFunc(r.Origins, func(o Origin) bool { return o.Field == "outages" && o.Source == FromLedger })
}

// LikelyLoss is a replay's loss if its unknown sales are lost as often as the settled ones were.
func (r *Report) LikelyLoss(replay Replay) string {
	if r.Past.settled < leastStandIns && replay.Unknown > 0 {
		return "cannot tell"
	}
	return r.Mean(float64(replay.Lost) + r.Past.lossRate()*float64(replay.Unknown))
}

// Facts are a setting and its figures.
func (r *Report) Facts(row *Row) []page.Fact {
	average := func(e Estimate) string {
		return fmt.Sprintf("%s\n(%s to %s)", r.Money(round(e.Value)), r.Mean(e.Low), r.Mean(e.High))
	}
	return []page.Fact{
		{Label: "Floor: the largest sale", Value: r.Money(row.Floor)},
		{Label: "Cap on one account", Value: r.Money(row.AccountCap)},
		{Label: "Unpaid sales on one account", Value: page.Count(int(row.AccountCount))},
		{Label: "Global cap: all accounts together", Value: r.Money(row.GlobalCap)},
		{Label: "Average saved, in " + page.Plural(int(math.Round(row.SavedSales)), "sale"), Value: average(row.Saved)},
		{Label: "Average lost", Value: average(row.Lost)},
		{Label: "Of that, to people who exploit the outage", Value: r.Money(round(row.Drained))},
		{Label: "Average gain: margin less loss", Value: average(row.Gain)},
		{Label: "Loss exceeded 1 time in 20 (95th percentile)", Value: r.Money(row.Loss95)},
		{Label: "Loss exceeded 1 time in 100 (99th percentile)", Value: r.Money(row.Loss99)},
		{Label: "Worst loss in any trial", Value: r.Money(row.WorstLoss)},
		{Label: "Hard worst case: the most that the caps allow", Value: r.Money(row.Bound)},
	}
}

// Standing says in a word or two how a setting stands to the budget.
func (r *Report) Standing(row *Row) string {
	switch risk := float64(r.BudgetRisk); {
	case row == r.Advised:
		return "advised"
	case row.OverBudget.Low > risk:
		return "too risky"
	case row.OverBudget.High > risk:
		return "may be too risky"
	}
	return "safe enough"
}

// Premise is one assumption in words, and where it came from.
type Premise struct {
	page.Fact
	Origin
}

// Basis is the assumptions in words and real money.
func (r *Report) Basis() (premises []Premise) {
	add := func(field, label, value string) {
		origin := Origin{Field: field, Source: FromFile}
		if at := slices.IndexFunc(r.Origins, func(o Origin) bool { return o.Field == field }); at >= 0 {
			origin = r.Origins[at]
		} else if !r.given[field] {
			origin.Source = Assumed
		}
		premises = append(premises, Premise{page.Fact{Label: label, Value: value}, origin})
	}
	add("loss-budget", "Loss budget", r.Money(r.LossBudget.Minor)+" "+r.OverOutages())
	add("budget-risk", "Accepted chance of going over the budget", r.BudgetRisk.String())
	add("margin", "Margin on a saved sale", r.Margin.String())
	var outages []string
	for _, outage := range r.Outages {
		outages = append(outages, page.Span(outage))
	}
	add("outages", "Outages", strings.Join(outages, ", "))
	if len(r.SalesByHour) > 0 {
		busiest := slices.Index(r.SalesByHour, r.peakRate())
		add("sales-by-hour", "Sales", fmt.Sprintf("from %s to %s a second, by hour; busiest from %02d:00 UTC", numberText(slices.Min(r.SalesByHour)), numberText(r.peakRate()), busiest))
	} else {
		add("sales-rate", "Sales", numberText(r.SalesRate)+" a second")
	}
	add("accounts", "Accounts", page.Count(r.Accounts))
	add("known-accounts", "Customers who qualify for stand-in", r.KnownAccounts.String())
	if r.given["repeat-customers"] {
		add("repeat-customers", "Repeat customers", r.RepeatCustomers.String()+" of sales, beyond what chance gives")
	}
	add("baskets", "Sizes of sales", r.bandsInWords(r.Baskets))
	if len(r.Balances) > 0 {
		add("balances", "Balances", r.bandsInWords(r.Balances))
	} else {
		add("loss-rate", "Ordinary sales never paid", r.LossRate.String())
	}
	if r.Legacy.Rate > 0 {
		add("legacy", "Debits by other systems", numberText(r.Legacy.Rate)+" a second, of "+r.rangeInWords(r.Legacy.Amount))
	}
	add("drainers", "People who exploit the outage", fmt.Sprintf("%s of customers, who have an empty account and try up to %s more, as large as the limits allow",
		r.Drainers, page.Plural(r.DrainSales, "sale")))
	return premises
}

func (r *Report) rangeInWords(amounts Range) string {
	return r.Money(amounts.Min.Minor) + " to " + r.Amount(amounts.Max.Minor)
}

// bandsInWords sums up a long list of bands, such as a ledger gives.
func (r *Report) bandsInWords(bands Bands) string {
	const mostListed = 6
	if least, most := bands.span(); len(bands) > mostListed {
		return r.rangeInWords(Range{Amount{Minor: least}, Amount{Minor: most}}) + ", and " + r.Money(round(bands.mean())) + " on average"
	}
	var parts []string
	for _, b := range bands {
		parts = append(parts, page.Percent(float64(b.Share))+": "+r.rangeInWords(b.Range))
	}
	return strings.Join(parts, "\n")
}
