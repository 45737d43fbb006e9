package sim

import (
	"testing"

	"safeledger/scenarios/fault"
)

func TestExactlyTheInjectedFaultsHaveAnAction(t *testing.T) {
	for _, d := range fault.Definitions() {
		if _, has := actions[d.Kind]; has != d.Target.Injected() {
			t.Errorf("%s has an action: %v", d.Kind, has)
		}
	}
}
