package whatif

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"safeledger/reports/page"
)

// Figures plot what each setting gains, and what it saves, against its loss in a bad case.
func (r *Report) Figures() []page.Figure {
	gain := r.chart(func(row *Row) float64 { return row.Gain.Value })
	gain.Title, gain.Y.Label = "Gain against a bad loss (simulated)", "Average gain ("+r.Currency+")"
	gain.Caption = "Each mark is a setting, with its number in the table below. Higher is better, and a mark to the right of the budget is too risky." + gain.Caption

	saved := r.chart(func(row *Row) float64 { return row.Saved.Value })
	saved.Title, saved.Y.Label = "Sales saved against a bad loss (simulated)", "Average sales saved ("+r.Currency+")"
	saved.Caption = "The same settings, before the margin is applied." + saved.Caption
	frontier := page.Series{Name: "efficient frontier: no setting saves more for less risk", Style: page.Curve, Colour: page.Sky}
	for _, row := range slices.SortedFunc(slices.Values(r.plotted()), func(x, y *Row) int { return cmp.Compare(x.LossAtRisk, y.LossAtRisk) }) {
		if row.Efficient {
			frontier.Add(r.major(float64(row.LossAtRisk)), r.major(row.Saved.Value))
		}
	}
	saved.Series = slices.Insert(saved.Series, 0, frontier)
	return []page.Figure{gain.Draw(), saved.Draw()}
}

func (r *Report) major(minor float64) float64 { return page.Major(minor, r.Currency) }

// plotted leaves out settings that lose so much that the rest would be squeezed against the axis.
func (r *Report) plotted() []*Row {
	const budgetsShown = 4
	near := slices.DeleteFunc(slices.Clone(r.Rows), func(row *Row) bool { return row != r.Advised && row.LossAtRisk > budgetsShown*r.LossBudget.Minor })
	if 2*len(near) < len(r.Rows) {
		return r.Rows
	}
	return near
}

func (r *Report) chart(height func(*Row) float64) page.Chart {
	within := page.Series{Name: "bad loss within the budget", Style: page.Dots, Colour: page.Blue}
	over := page.Series{Name: "bad loss over the budget", Style: page.Crosses, Colour: page.Vermilion}
	advised := page.Series{Name: "advised", Style: page.Highlight, Colour: page.Black}
	var labels []page.Label
	var lowest, highest float64
	rows := r.plotted()
	for _, row := range rows {
		x, y := r.major(float64(row.LossAtRisk)), r.major(height(row))
		lowest, highest = min(lowest, y), max(highest, y)
		if row.LossAtRisk <= r.LossBudget.Minor {
			within.Add(x, y)
		} else {
			over.Add(x, y)
		}
		if label := (page.Label{X: x, Y: y, Text: strconv.Itoa(row.Number)}); row == r.Advised {
			advised.Add(x, y)
			label.Text, label.Alone = label.Text+": advised", true
			labels = slices.Insert(labels, 0, label)
		} else {
			labels = append(labels, label)
		}
	}
	room := cmp.Or(highest-lowest, 1) / 6 // above the marks, for the budget's label
	y := page.Axis{Min: lowest * 1.1, Max: highest + room}
	budget, x := page.Series{Name: "loss budget", Style: page.Limit, Colour: page.Vermilion}, r.major(float64(r.LossBudget.Minor))
	budget.Add(x, y.Min)
	budget.Add(x, y.Max)
	labels = slices.Insert(labels, 0, page.Label{X: x, Y: y.Max - room/3, Text: "budget: " + r.Money(r.LossBudget.Minor), Alone: true})
	c := page.Chart{Wide: true, Y: y, Series: []page.Series{budget, within, over, advised}, Labels: labels,
		X: page.Axis{Label: fmt.Sprintf("Bad loss: exceeded %s of the time (%s)", r.BudgetRisk, r.Currency)}}
	if hidden := len(r.Rows) - len(rows); hidden > 0 {
		c.Caption = " Not shown, because far over the budget: " + page.Plural(hidden, "setting") + "."
	}
	return c
}
