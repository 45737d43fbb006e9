package contract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	maxAttempts    = 4
	leastIdleWatch = 3 * time.Second
	shrinkFor      = 8 * time.Second
)

// examine plays one case and scores it. An error ends the run.
func (r *run) examine(ctx context.Context, account string, s script) error {
	if r.board.failed(s.contract) {
		return nil
	}
	t, err := r.prove(ctx, account, s)
	if t.breach != nil && err == nil && s.kind != cutOff && !r.board.failed(t.breach.contract) {
		t, err = r.shrink(ctx, t)
	}
	r.board.score(s, t)
	return err
}

// prove plays a script until it says something that can be believed.
func (r *run) prove(ctx context.Context, account string, s script) (t *trial, err error) {
	var unexplained []*trial
	for range maxAttempts {
		if t, err = r.try(ctx, account, s); err != nil {
			t.trouble, t.breach = cmp.Or(t.trouble, err), t.certain()
			return t, err
		}
		if t.gap != (gap{}) {
			unexplained = append(unexplained, t)
		} else if t.breach != nil || t.trouble == nil && unexplained == nil {
			return t, nil
		}
		if ctx.Err() != nil || s.kind == cutOff && t.trouble == nil {
			break
		}
	}
	if unexplained == nil {
		return t, nil
	}
	if r.walletsDoing(ctx, unexplained) {
		for _, u := range unexplained {
			err = cmp.Or(err, u.closeGap(ctx))
		}
		return t, err
	}
	r.strangers.Store(true)
	t.breach, t.trouble = nil, fmt.Errorf("the funds of account %s changed (balance %+d, available %+d) in a way that "+
		"our requests do not explain: is someone else using it?", account, unexplained[0].gap.balance, unexplained[0].gap.available)
	return t, nil
}

// walletsDoing tells a wallet that miscounts from a stranger who uses the
// account. The wallet is off by the same each time, and only when it is called.
func (r *run) walletsDoing(ctx context.Context, unexplained []*trial) bool {
	first := unexplained[0]
	if len(unexplained) < maxAttempts || r.strangers.Load() ||
		slices.ContainsFunc(unexplained, func(t *trial) bool { return t.gap != first.gap }) {
		return false
	}
	before := first.read(ctx)
	if sleep(ctx, max(leastIdleWatch, time.Since(first.opening.sent))) != nil {
		return false
	}
	return !before.unclear() && first.read(ctx).got == before.got
}

// certain is the trial's breach if no stranger's movement could have caused it,
// for when the account cannot be restored to find out.
func (t *trial) certain() *breach {
	if slices.ContainsFunc(t.log, func(x exchange) bool { return x.flaw != "" }) {
		return t.breach
	}
	return nil
}

// shrink looks for a shorter proof: first without concurrency, which also finds
// the contract that is really at fault, then with two lanes, then without each
// step in turn.
func (r *run) shrink(ctx context.Context, best *trial) (_ *trial, err error) {
	examined, deadline := best.examined, time.Now().Add(shrinkFor)
	try := func(smaller script, anyContract bool) {
		if err != nil || ctx.Err() != nil || time.Now().After(deadline) {
			return
		}
		var t *trial
		t, err = r.prove(ctx, best.account, smaller)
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
