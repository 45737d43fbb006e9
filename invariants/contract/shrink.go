package contract

import (
	"context"
	"time"
)

const maxShrinkTime = 8 * time.Second

// shrink looks for a shorter script that still shows a breach. It first tries without
// concurrency, which also finds the contract that is really at fault, then with two lanes,
// then without each step in turn.
func (a *account) shrink(ctx context.Context, best *trial) (_ *trial, err error) {
	examined := best.examined
	best.script.later = nil
	deadline := time.Now().Add(maxShrinkTime)
	try := func(smaller script, anyContract bool) {
		if err != nil || ctx.Err() != nil || time.Now().After(deadline) || a.fundsStick.Load() {
			return
		}
		var t *trial
		t, err = a.playUntilConclusive(ctx, smaller)
		if t.breach != nil && (anyContract || t.breach.contract == best.breach.contract) {
			best = t
		}
	}
	if best.script.widest() > 1 {
		try(best.script.serial(), true)
	}
	best.script.stages = best.script.stages[:best.reached]
	if best.script.widest() > 2 {
		try(best.script.twoLanes(), false)
	}
	for n := len(best.script.steps()) - 1; n >= 0; n-- {
		try(best.script.without(n), false)
	}
	best.examined = examined
	return best, err
}
