package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

// Upgraded is the check that says what a run with service.upgrade did. It is inconclusive if no
// payment had open work when the upgrade began.
const Upgraded = "upgraded"

// bindingOnEveryRelease are the invariants that must hold for a payment which passes from one release to
// another. The rest are about conduct, in which a previous release may have promised less.
var bindingOnEveryRelease = []string{
	"one-answer", "at-most-once", "approved-is-paid", "declined-is-free", "reversed-is-whole", "no-stray-credit", "holds-end",
	"exposure-adds-up", "conservation", "ledger-matches-wallet", "outbox-complete", "drift-honest", "kill-switch", "comes-to-rest", "deadline-sli",
}

// releases says when each release ran.
type releases struct {
	began    history.Time // of the first upgrade, with its migration
	previous spans        // when some instance may have run the previous release
}

// releases is nil unless the run has an upgrade.
func (e *evidence) releases() *releases {
	deploys := slices.DeleteFunc(slices.Clone(e.Faults), func(f history.Fault) bool {
		return f.Kind != fault.ServiceUpgrade && (f.Kind != fault.ServiceRollback || e.Upgrade.Refusal != "")
	})
	slices.SortFunc(deploys, func(a, b history.Fault) int { return cmp.Compare(a.From, b.From) })
	first := slices.IndexFunc(deploys, func(f history.Fault) bool { return f.Kind == fault.ServiceUpgrade })
	if first < 0 {
		return nil
	}
	r := &releases{began: deploys[first].From}
	for instance := 1; instance <= e.Instances; instance++ {
		since := history.Time(0) // atRest while it runs the candidate
		for _, f := range deploys {
			switch {
			case cmp.Or(f.Instance, instance) != instance:
			case f.Kind == fault.ServiceRollback:
				since = min(since, f.From)
			case since != atRest:
				r.previous, since = append(r.previous, history.Window{From: since, To: f.To}), atRest
			}
		}
		if since != atRest {
			r.previous = append(r.previous, history.Window{From: since, To: atRest})
		}
	}
	r.previous = r.previous.merged()
	return r
}

// previousReleasesDoing returns a test of whether a payment's violation of an invariant is the previous
// release's own, or nil if none can be. That is so if the payment was over before the upgrade began or,
// for an invariant about conduct, if the previous release can have had a hand in it.
func (e *evidence) previousReleasesDoing(invariant string) func(*caseFile) bool {
	if !e.Upgrade.FromPrevious {
		return nil
	}
	r := e.releases()
	return func(c *caseFile) bool {
		if r == nil || c == nil {
			return false
		}
		life := c.life()
		if slices.Contains(bindingOnEveryRelease, invariant) {
			return life.To < r.began && invariant != "deadline-sli"
		}
		return r.previous.overlap(life.From, life.To)
	}
}

// life runs from a payment's start to the last that anybody did about it.
func (c *caseFile) life() history.Window {
	life := history.Window{From: c.CreatedAt, To: c.ChangedAt}
	if c.sold() {
		life.From = c.sale.PlannedAt
	}
	for i := range c.sale.Exchanges {
		life.To = max(life.To, c.sale.Exchanges[i].DoneAt)
	}
	for _, entry := range c.entries {
		life.To = max(life.To, entry.At)
	}
	if c.Queue != "" && c.Queue != "audit" {
		life.To = atRest
	}
	return life
}

func upgradeChecks(e *evidence) []verdict.Check {
	r := e.releases()
	if r == nil {
		return nil
	}
	f := findings{Check: verdict.Check{Name: Upgraded, Verdict: verdict.Pass}}
	open := map[string]int{}
	for i := range e.cases {
		c := &e.cases[i]
		if after := slices.IndexFunc(c.events, func(event history.Event) bool { return event.At > r.began }); after > 0 {
			if state := c.events[after-1].To; slices.Contains(openStates, state) {
				open[state]++
				f.Examined++
			}
		}
	}
	f.Note = fmt.Sprintf("holds open at the migration: %d, refunds: %d, stand-ins: %d",
		open["HELD"]+open["CAPTURING"], open["REVERSAL_PENDING"], open["STANDIN_APPROVED"])
	switch {
	case !e.Upgrade.FromPrevious:
		f.Note += "; without --previous-bin, one binary played both releases"
	case e.Upgrade.Refusal != "":
		f.Note += "; NOT rolled back, since the previous binary refuses the new schema"
	case slices.ContainsFunc(e.Faults, func(f history.Fault) bool { return f.Kind == fault.ServiceRollback }):
		f.Note += "; then rolled back"
	}
	if f.Examined == 0 {
		f.doubt("%s", f.Note)
	}
	return []verdict.Check{f.Check}
}
