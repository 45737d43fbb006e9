package cutover

import "safeledger/reports/page"

// Figures plot both cohorts, stage by stage.
func (r *Report) Figures() (figures []page.Figure) {
	const shift = 0.08 // of a stage's width, so that the two cohorts' marks do not overlap
	plot := func(title, unit string, value func(Cohort) float64) page.Figure {
		hold := page.Series{Name: "holds", Style: page.Dots, Colour: page.Vermilion}
		control := page.Series{Name: "direct debits", Style: page.Rings, Colour: page.Blue}
		for i, s := range r.Stages {
			if len(s.Hold) > 0 {
				hold.Add(float64(i+1)+shift, value(s.Hold))
			}
			if len(s.Control) > 0 {
				control.Add(float64(i+1)-shift, value(s.Control))
			}
		}
		return page.Chart{Title: title, X: page.Axis{Label: "Stage", Min: 0.5, Max: float64(len(r.Stages)) + 0.5, Whole: true},
			Y: page.Axis{Label: unit}, Series: []page.Series{hold, control}}.Draw()
	}
	return []page.Figure{
		plot("Decline rate by stage", "Declined (%)", func(c Cohort) float64 { return 100 * c.DeclineRate() }),
		plot("Answer time by stage", "Answer time (milliseconds)", func(c Cohort) float64 { return 1000 * c.P99().Seconds() }),
	}
}
