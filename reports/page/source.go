package page

import (
	"fmt"

	"safeledger/invariants/history"
)

// Source says where a history's figures come from. A history with no World is from a
// production ledger. All others are test runs, and every page must say so.
type Source struct{ history.Header }

// Production reports whether the money is real.
func (s Source) Production() bool { return s.World == "" }

// When is a moment: a date in production, and otherwise the time into the run.
func (s Source) When(at history.Time) string {
	switch {
	case s.Production():
		return Moment(s.Start.Add(at))
	case at <= 0:
		return "the start"
	}
	return Span(at) + " into the run"
}

// Describe is a sentence on the source of the figures for a period.
func (s Source) Describe(period history.Window) string {
	if s.Production() {
		return fmt.Sprintf("Read from the ledger, from %s until %s.", s.When(period.From), s.When(period.To))
	}
	return fmt.Sprintf("The figures come from a test of the scenario %s (%s run number %d).", s.Scenario, s.World, s.Seed)
}

// Simulated opens the headline of every page that is not about real money.
const Simulated = "Simulated, not real money. "

// Headline is a page's first sentence, with a warning in front unless the money is real.
func (s Source) Headline(sentence string) string {
	if s.Production() {
		return sentence
	}
	return Simulated + sentence
}
