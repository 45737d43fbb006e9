package contract

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// resumeMargin is how long the later part of a case may take. No hold of the account may expire within it.
const resumeMargin = 15 * time.Second

// dueAt is when the later part of an aged case may be played.
func (t *trial) dueAt() time.Time {
	due := t.pausedAt.Add(t.script.age)
	for _, p := range t.lapsing {
		if p.earliest.Before(due.Add(resumeMargin)) && p.latest.After(due) {
			due = p.latest
		}
	}
	return due
}

// nextAged returns the aged case that is due first, or nil. It skips those whose contract has failed.
func (a *account) nextAged() (next *trial) {
	for _, t := range a.paused {
		if t.script.kind == aged && !a.board.failed(t.script.contract) && (next == nil || t.dueAt().Before(next.dueAt())) {
			next = t
		}
	}
	return next
}

// revisitAged waits for each aged case in turn, and plays its later part.
func (a *account) revisitAged(ctx context.Context) error {
	const idlePoll = 2 * time.Second
	for t := a.nextAged(); t != nil; t = a.nextAged() {
		// While the account is idle its funds are read now and then, which times whatever moves them.
		if wait := time.Until(t.dueAt()); wait > 0 {
			if err := sleep(ctx, min(wait, max(idlePoll, t.script.age/100))); err != nil {
				return err
			}
			if err := a.review(ctx, false); err != nil {
				return err
			}
		} else if err := a.resume(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// resume plays the later part of a case. The model keeps its facts, and takes today's funds.
func (a *account) resume(ctx context.Context, t *trial) error {
	a.paused = slices.DeleteFunc(a.paused, func(other *trial) bool { return other == t })
	if a.board.failed(t.script.contract) {
		return nil
	}
	if t.script.later == nil {
		return a.endProbes(ctx, t)
	}
	a.watchList = slices.DeleteFunc(a.watchList, func(w *watched) bool {
		return w.trial == t && !slices.ContainsFunc(t.transfers, func(x exchange) bool { return x.reference == w.reference })
	})
	t.checkpoint, _ = t.linearize(t.unsettled, asPromised)
	for reference, p := range t.placed {
		if !time.Now().Before(p.latest) {
			t.checkpoint = t.checkpoint.expire(reference)
		}
	}
	for _, x := range t.cleanup {
		if x.isAnswer() {
			t.checkpoint = t.checkpoint.rule(x.request, x.got).next
		}
	}
	t.checkpoint.Funds, t.opening, t.funds, t.unsettled = a.lastRead, a.lastRead, a.lastRead, nil
	t.carried, t.watched, t.inDoubt, t.suspect = t.tally(), time.Since(t.pausedAt), false, t.script.contract
	t.script.optional = t.script.kind != aged
	err := t.playAndSettle(ctx, t.script.later)
	if t.breach != nil && t.breach.evidence != "" && !t.breach.final {
		t.breach.message += fmt.Sprintf(", %s after the case began", time.Since(t.started).Round(time.Second))
	}
	a.board.score(t)
	return err
}

// endProbes takes a last look at a case's unanswered requests, and releases the holds that they did not end.
func (a *account) endProbes(ctx context.Context, t *trial) (err error) {
	if err := a.review(ctx, true); err != nil {
		return err
	}
	a.watchList = slices.DeleteFunc(a.watchList, func(w *watched) bool { return w.trial == t && w.op.namesHold() })
	if live := t.liveHolds(); live != nil {
		t.endHolds(ctx, live)
		a.lastRead, err = a.sandbox.ReadFunds(ctx, a.no)
	}
	t.watched = time.Since(t.pausedAt)
	a.board.score(t)
	return err
}

// review reads the funds between cases, and finds the cause of any change. If thorough, it also
// looks up every request that is still in doubt.
func (a *account) review(ctx context.Context, thorough bool) error {
	t := a.newTrial(script{contract: "V2", optional: true})
	err := t.settle(ctx)
	if thorough && err == nil {
		if found, _ := t.audit(ctx, gap{}); found {
			if a.lastRead, err = a.sandbox.ReadFunds(ctx, a.no); err == nil {
				err = a.review(ctx, false)
			}
		}
	}
	if t.breach != nil {
		a.board.record(t.breach)
	}
	return err
}

// finish makes sure that nothing has moved or stayed held since the account's last case.
func (a *account) finish(ctx context.Context) error {
	if err := a.review(ctx, true); err != nil {
		return err
	}
	if a.board.anyFailed() || len(a.suspicions) > 0 || a.nextAged() != nil {
		return nil
	}
	// A hold may be left over because its release was turned away, which is no breach.
	target := a.sandbox.books.account(a.no).target
	funds, err := a.sandbox.freeHolds(ctx, a.no, target.held())
	live := a.sandbox.books.holdsThat(a.no, func(h holdRecord, _ bool) bool { return h.id != "" && !h.ended })
	if err == nil && (funds.held() < target.held() || funds.held() > target.held() && live == nil) {
		a.board.record(&breach{contract: "H4", message: "every hold of the run has ended, and the available funds are not back",
			evidence: fmt.Sprintf("before: account %s has %s\nafter: account %s has %s", a.no, target, a.no, funds)})
	}
	return err
}
