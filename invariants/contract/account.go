package contract

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	maxAttempts  = 4
	maxDisturbed = 8
)

// account is a borrowed account, which plays one case at a time so that every change in its
// funds has one explanation. Only its own goroutine touches it.
type account struct {
	*run
	no, neighbour string
	signature     int64 // see signatureFor
	lastRead      Funds // at the end of the last trial
	lastReadAt    time.Time
	sharedTrials  int64 // how many trials have used references that all accounts share
	watchList     []*watched
	lapsing       []*placement // the holds that aged cases have left live
	suspicions    []suspicion
	paused        []*trial // whose later part is still to be played
}

// runCase plays one case, shrinks it if it finds a new breach, and scores it. An error ends the run.
func (a *account) runCase(ctx context.Context, s script) error {
	if a.board.failed(s.contract) {
		return nil
	}
	if s.usesHolds() && a.fundsStick.Load() {
		a.board.skip(s, "the wallet does not free the funds of its holds, so no more were placed")
		return nil
	}
	if funds := a.lastRead; funds.Available < minFunds/2 || funds.Available > 2*a.Budget {
		return fmt.Errorf("account %s now has %s, which is too little to test with or far over the budget", a.no, funds)
	}
	t, err := a.playUntilConclusive(ctx, s)
	stillHeld := func(x exchange) bool { return x.got.state == captured || x.got.code == insufficientFunds }
	if s.ifStillHeld != nil && t.passed() && slices.ContainsFunc(t.log, stillHeld) {
		t, err = a.playUntilConclusive(ctx, *s.ifStillHeld)
	}
	switch {
	case t.passed() && (s.kind == aged || s.later != nil && !t.inDoubt):
		t.pausedAt = time.Now()
		a.paused = append(a.paused, t)
		if s.kind == aged {
			return err
		}
	case t.breach != nil && err == nil && !t.breach.final && !s.independent() && !a.board.failed(t.breach.contract):
		t, err = a.shrink(ctx, t)
	}
	a.board.score(t)
	return err
}

// playUntilConclusive plays a script until a trial clearly passes or clearly shows a breach.
func (a *account) playUntilConclusive(ctx context.Context, s script) (t *trial, err error) {
	var unexplained *trial
	gapStreak := 0
	for attempts, disturbed := 0, 0; attempts < maxAttempts && disturbed < maxDisturbed; {
		t = a.newTrial(s)
		s, t.gapStreak = t.script, gapStreak
		if err = t.playAndSettle(ctx, s.stages); err != nil || t.breach != nil {
			return t, err
		}
		if t.unexplained {
			unexplained = t
			gapStreak++
		} else {
			gapStreak = 0
		}
		cannotImprove := s.optional || slices.ContainsFunc(t.log, func(x exchange) bool { return x.unreadable != "" }) && attempts > 0
		if ctx.Err() != nil || unexplained == nil && (t.problem == nil || cannotImprove && !t.disturbed) {
			break
		}
		if t.disturbed {
			disturbed++
		} else {
			attempts++
		}
	}
	if unexplained != nil {
		a.otherUsers.Store(true)
		return unexplained, nil
	}
	return t, nil
}
