package sim

import (
	"slices"
	"testing"

	"safeledger/scenarios/fault"
)

func TestExactlyTheInjectedFaultsHaveAnAction(t *testing.T) {
	for _, d := range fault.Definitions() {
		if _, has := actions[d.Kind]; has != (d.Target.Injected() && slices.Contains(d.Worlds, fault.Sim)) {
			t.Errorf("%s has an action: %v", d.Kind, has)
		}
	}
}
