package invariants

import (
	"cmp"

	"safeledger/invariants/history"
)

func exposureAddsUp(e *evidence, f *findings) {
	want := map[counter]history.Exposure{}
	var order []counter
	e.eachInBooks(f, func(c *caseFile) bool { return c.stoodIn() || c.Exposure != "" }, func(c *caseFile) {
		open := c.freedAt() == atRest
		if c.Mode != "STAND_IN" || c.Exposure == "" || open != (c.Exposure == "OPEN") || c.answer != nil && !c.answer.StandIn {
			f.blame(c, "a stand-in that is %s in mode %s has its exposure marked %q", c.State, c.Mode, c.Exposure)
		}
		for _, key := range c.counters() {
			sum, seen := want[key]
			if !seen {
				order = append(order, key)
			}
			if sum.Approved += c.Amount; open {
				sum.Amount, sum.Count = sum.Amount+c.Amount, sum.Count+1
			}
			want[key] = sum
		}
	})
	got := map[counter]history.Exposure{}
	for _, stored := range e.Ledger.Exposure {
		key := counter{stored.Currency, stored.Account}
		if _, seen := want[key]; !seen {
			order = append(order, key)
		}
		got[key] = history.Exposure{Amount: stored.Amount, Count: stored.Count, Approved: stored.Approved}
	}
	for _, key := range order {
		if g, w := got[key], want[key]; g != w {
			f.blame(nil, "the %s counter of %s has %d open in %d stand-ins, of %d approved; the payments add up to %d in %d, of %d",
				key.currency, cmp.Or(key.account, "all accounts"), g.Amount, g.Count, g.Approved, w.Amount, w.Count, w.Approved)
		}
	}
}
