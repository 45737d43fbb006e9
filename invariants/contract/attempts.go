package contract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	maxAttempts  = 4
	minIdleWatch = 3 * time.Second
)

// runCase plays one case, shrinks it if it finds a new breach, and scores it. An error ends
// the run.
func (r *run) runCase(ctx context.Context, account string, s script) error {
	if r.board.failed(s.contract) {
		return nil
	}
	t, err := r.playUntilConclusive(ctx, account, s)
	if t.breach != nil && err == nil && s.kind != cutOff && !r.board.failed(t.breach.contract) {
		t, err = r.shrink(ctx, t)
	}
	r.board.score(s, t)
	return err
}

// playUntilConclusive plays a script up to maxAttempts times, until a trial clearly passes or
// clearly shows a breach. A trial that leaves a gap in the funds is not clear, because someone
// else may be using the account.
func (r *run) playUntilConclusive(ctx context.Context, account string, s script) (t *trial, err error) {
	var unexplained []*trial
	for range maxAttempts {
		if t, err = r.playAndRestore(ctx, account, s); err != nil {
			t.problem = cmp.Or(t.problem, err)
			t.breach = t.certainBreach()
			return t, err
		}
		if t.gap != (gap{}) {
			unexplained = append(unexplained, t)
		} else if t.breach != nil || t.problem == nil && unexplained == nil {
			return t, nil
		}
		if ctx.Err() != nil || s.kind == cutOff && t.problem == nil {
			break
		}
	}
	if unexplained == nil {
		return t, nil
	}
	if r.walletCausedGaps(ctx, unexplained) {
		for _, u := range unexplained {
			err = cmp.Or(err, u.closeGap(ctx))
		}
		return t, err
	}
	r.otherUsers.Store(true)
	t.breach = nil
	t.problem = fmt.Errorf("the funds of account %s changed (balance %+d, available %+d) in a way that "+
		"our requests do not explain: is someone else using it?", account, unexplained[0].gap.balance, unexplained[0].gap.available)
	return t, nil
}

// walletCausedGaps reports whether the gaps come from a wallet that miscounts, and not from
// someone else who uses the account. Such a wallet is off by the same amount in every attempt,
// and the funds stay still while we send nothing.
func (r *run) walletCausedGaps(ctx context.Context, unexplained []*trial) bool {
	first := unexplained[0]
	if len(unexplained) < maxAttempts || r.otherUsers.Load() ||
		slices.ContainsFunc(unexplained, func(t *trial) bool { return t.gap != first.gap }) {
		return false
	}
	before := first.readAccount(ctx)
	if sleep(ctx, max(minIdleWatch, time.Since(first.opening.sent))) != nil {
		return false
	}
	return !before.unclear() && first.readAccount(ctx).got == before.got
}

// certainBreach returns the trial's breach only if nobody else's use of the account could have
// caused it, which is so if a reply broke the schema. It is for when the account cannot be
// restored to find out.
func (t *trial) certainBreach() *breach {
	if slices.ContainsFunc(t.log, func(x exchange) bool { return x.schemaError != "" }) {
		return t.breach
	}
	return nil
}
