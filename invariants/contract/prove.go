package contract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	maxAttempts = 3
	shrinkFor   = 8 * time.Second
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

// prove plays a script until it says something that can be believed. A
// difference in funds that our requests do not explain may be a stranger's
// doing, and counts against the wallet only when it comes out the same twice.
func (r *run) prove(ctx context.Context, account string, s script) (t *trial, err error) {
	var doubtful *trial
	for range maxAttempts {
		if t, err = r.try(ctx, account, s); err != nil {
			t.trouble, t.breach = cmp.Or(t.trouble, err), t.certain()
			return t, err
		}
		if t.gap != (gap{}) && doubtful != nil && t.gap == doubtful.gap {
			return t, cmp.Or(doubtful.closeGap(ctx), t.closeGap(ctx))
		}
		if t.gap != (gap{}) {
			doubtful = t
		} else if t.breach != nil || t.trouble == nil && doubtful == nil {
			return t, nil
		}
		if ctx.Err() != nil || s.kind == cutOff && t.trouble == nil {
			break
		}
	}
	if doubtful != nil {
		t.breach, t.trouble = nil, fmt.Errorf("the funds of account %s changed (balance %+d, available %+d) in a way that "+
			"our requests do not explain and that did not recur: is someone else using it?", account, doubtful.gap.balance, doubtful.gap.available)
	}
	return t, nil
}

// certain is the trial's breach if no stranger's movement could have caused it,
// for when the account cannot be restored to find out.
func (t *trial) certain() *breach {
	if slices.ContainsFunc(t.log, func(x exchange) bool { return x.flaw != "" }) {
		return t.breach
	}
	return nil
}

// shrink looks for a shorter proof: first without concurrency, which also
// finds the contract that is really at fault, then without each step in turn.
func (r *run) shrink(ctx context.Context, best *trial) (*trial, error) {
	examined, deadline := best.examined, time.Now().Add(shrinkFor)
	defer func() { best.examined = examined }()
	if serial := best.script.serial(); len(serial.stages) > len(best.script.stages) {
		t, err := r.prove(ctx, best.account, serial)
		if err != nil {
			return best, err
		}
		if t.breach != nil {
			best = t
		}
	}
	best.script.stages = best.script.stages[:best.reached]
	for n := len(best.script.steps()) - 1; n >= 0 && ctx.Err() == nil && time.Now().Before(deadline); n-- {
		t, err := r.prove(ctx, best.account, best.script.without(n))
		if err != nil {
			return best, err
		}
		if t.breach != nil && t.breach.contract == best.breach.contract {
			best = t
		}
	}
	return best, nil
}
