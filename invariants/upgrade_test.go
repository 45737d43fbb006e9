package invariants_test

import (
	"testing"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

func TestOnlyThePreviousReleasesOwnViolationsAreSetAside(t *testing.T) {
	deploy := func(kind fault.Kind, at time.Duration) history.Fault {
		return history.Fault{Kind: kind, Fired: 1, Window: history.Window{From: at, To: at + time.Millisecond}}
	}
	early, meanwhile, late := deploy(fault.ServiceUpgrade, 0), deploy(fault.ServiceUpgrade, 6100*time.Millisecond), deploy(fault.ServiceUpgrade, time.Hour)
	back, previous := deploy(fault.ServiceRollback, time.Second), history.Upgrade{FromPrevious: true}
	for name, c := range map[string]struct {
		upgrade        history.Upgrade
		deploys        []history.Fault
		money, conduct verdict.Verdict
	}{
		"over before the upgrade":  {previous, []history.Fault{late}, verdict.Pass, verdict.Pass},
		"open during the upgrade":  {previous, []history.Fault{meanwhile}, verdict.Fail, verdict.Pass},
		"after the upgrade":        {previous, []history.Fault{early}, verdict.Fail, verdict.Fail},
		"after a rollback":         {previous, []history.Fault{early, back}, verdict.Fail, verdict.Pass},
		"after a refused rollback": {history.Upgrade{FromPrevious: true, Refusal: "too new"}, []history.Fault{early, back}, verdict.Fail, verdict.Fail},
		"with one binary":          {history.Upgrade{}, []history.Fault{late}, verdict.Fail, verdict.Fail},
	} {
		r := good(t)
		r.Upgrade, r.Faults = c.upgrade, append(r.Faults, c.deploys...)
		r.repeat(r.entry(stoodIn, "debit"), func(e *history.Entry) { e.Result = history.Applied })
		r.Ledger.Switches[0].Floor--
		if money, conduct := r.check("at-most-once"), r.check("standin-limits"); money.Verdict != c.money || conduct.Verdict != c.conduct {
			t.Errorf("%s: got %+v and %+v", name, money, conduct)
		}
	}
}
