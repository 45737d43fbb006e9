package sim_test

import (
	"testing"

	"safeledger/chaos/sim"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

func TestTheCatalogueAndTheRegressionsPass(t *testing.T) {
	for _, s := range embedded(t) {
		if s.RunsIn(fault.Sim) != nil {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			for _, check := range judged(t, s, sim.Options{}).Checks {
				if check.Verdict != verdict.Pass {
					t.Errorf("%+v", check)
				}
			}
		})
	}
}
