package contract

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	maxSettleRounds = 8
	// sameGapsToConvict is how often a difference that is not made of our amounts must recur
	// before it can be the wallet's.
	sameGapsToConvict = 3
	minIdleWatch      = 3 * time.Second
	maxIdleWatch      = 20 * time.Second
)

// suspicion is a difference in the funds that a stranger may have made. It is left in place.
type suspicion struct {
	gap
	at time.Time
}

// settle ends the trial's holds, finds the cause of any difference between the funds and what the
// replies say, and gives the account its balance back.
func (t *trial) settle(ctx context.Context) error {
	if err := t.sandbox.unblock(ctx, t.no); err != nil {
		return err
	}
	if t.script.kind == aged && t.pausedAt.IsZero() && t.passed() {
		t.watchHolds()
	} else {
		t.endHolds(ctx, t.liveHolds())
	}
	t.watchRequests(t.log)
	tally := t.tally()
	want := t.opening.plus(tally.minus(t.carried))
	t.carried = tally
	funds, err := t.closingFunds(ctx)
	if err != nil {
		return err
	}
	stale := t.explain(ctx, want, funds)
	// An audit sees the account later than the reading did, and may release a hold. So each
	// audit that finds something is followed by a new reading.
	for range maxSettleRounds {
		if stale {
			if funds, err = t.sandbox.ReadFunds(ctx, t.no); err != nil {
				return err
			}
		}
		stale = false
		funds, err = t.sandbox.level(ctx, t.no, funds, func(x exchange, before, after Funds) {
			stale = t.checkTransfer(ctx, x, before, after, stale) || stale
		})
		if err != nil {
			return fmt.Errorf("could not restore account %s: %w", t.no, err)
		} else if !stale {
			break
		}
	}
	t.lastRead, t.lastReadAt = funds, time.Now()
	return nil
}

// closingFunds reads the funds, unless the trial has passed and has just done so.
func (t *trial) closingFunds(ctx context.Context) (Funds, error) {
	if n := len(t.log); n > 0 && t.passed() && !t.inDoubt && len(t.cleanup) == 0 {
		if x := t.log[n-1]; x.op == readFunds && x.account == t.no && !x.unclear() && x.sent.After(t.pausedAt) {
			return x.got.funds(), nil
		}
	}
	return t.sandbox.ReadFunds(ctx, t.no)
}

func (t *trial) endHolds(ctx context.Context, holds []holdRecord) {
	var mu sync.Mutex
	_ = inParallel(holds, restoreRequests, func(h holdRecord) error {
		log := t.sandbox.endHold(ctx, h)
		mu.Lock()
		defer mu.Unlock()
		t.cleanup = append(t.cleanup, log...)
		return nil
	})
}

// checkTransfer holds a restoring transfer to its reply. It reports whether an audit found something.
func (t *trial) checkTransfer(ctx context.Context, x exchange, before, after Funds, stale bool) bool {
	t.transfers = append(t.transfers, x)
	want := before
	if x.acknowledged() || x.mayHaveMoved() && after.Balance == before.plus(x.effect()).Balance {
		want = before.plus(x.effect())
	} else {
		t.watchRequests([]exchange{x})
	}
	t.suspect = map[op]string{debit: "V1", credit: "V6"}[x.op]
	return !stale && t.explain(ctx, want, after)
}

// explain finds who caused a difference between the funds and what they should be. It reports
// whether the cause was something on the account's watch list.
func (t *trial) explain(ctx context.Context, want, funds Funds) (audited bool) {
	g := between(want, funds)
	// Two late requests can cancel out, after the first of them has spoilt a reading.
	if g == (gap{}) && (t.breach == nil || t.breach.certain) {
		return false
	}
	if found, proof := t.audit(ctx, g); found {
		switch {
		case proof != nil && (t.breach == nil || !t.breach.certain):
			t.breach = proof
		case t.breach != nil && !t.breach.certain:
			t.breach, t.disturbed = nil, true
			t.problem = fmt.Errorf("the funds of account %s moved during the case, through a request or an expiry of an earlier one", t.no)
		}
		return true
	} else if g == (gap{}) {
		return false
	}
	ours := t.madeOfOwnAmounts(g.balance) && t.madeOfOwnAmounts(g.held) && !t.otherUsers.Load()
	doubtful := !ours && (t.breach == nil || !t.breach.certain)
	if doubtful && !t.recurs(ctx, g) {
		t.breach, t.unexplained = nil, true
		t.problem = fmt.Errorf("the funds of account %s changed (balance %+d, available %+d) in a way that "+
			"our requests do not explain: is someone else using it?", t.no, g.balance, g.balance-g.held)
		return false
	}
	if g.held > 0 {
		t.fundsStick.Store(true)
	}
	if t.breach == nil {
		contract := t.suspect
		if g.held != 0 {
			contract = "H4"
		}
		t.breach = &breach{contract: contract, final: true, message: fmt.Sprintf("the account shows %s; by the wallet's own replies it must show %s", funds, want),
			evidence: t.transcript(slices.Concat(t.log, t.cleanup, t.transfers), "", funds, nil)}
	}
	t.breach.certain = t.breach.certain || doubtful
	return false
}

// madeOfOwnAmounts reports whether a difference in the funds is made of our own amounts. If so,
// the wallet caused it while handling our requests.
func (t *trial) madeOfOwnAmounts(difference int64) bool {
	return difference%t.signature == 0 || slices.ContainsFunc(slices.Concat(t.log, t.transfers), func(x exchange) bool {
		return abs(difference) == abs(x.amount) || x.amount > t.signature && difference%x.amount == 0
	})
}

// recurs reports whether a difference comes from a wallet that miscounts, and not from someone
// else who uses the account. Such a wallet is off by the same amount again and again, or is off
// in every playing of one case, and the funds stay still while we send nothing. Until that is
// shown, the difference is not undone.
func (t *trial) recurs(ctx context.Context, g gap) bool {
	t.suspicions = append(t.suspicions, suspicion{g, time.Now()})
	t.shiftTarget(g)
	same := slices.DeleteFunc(slices.Clone(t.suspicions), func(s suspicion) bool { return s.gap != g })
	if t.gapStreak >= maxAttempts-1 {
		same = t.suspicions[max(0, len(t.suspicions)-maxAttempts):]
	}
	if len(same) < sameGapsToConvict || t.strangerSeen.Load() {
		return false
	}
	before, err := t.sandbox.ReadFunds(ctx, t.no)
	if err != nil || sleep(ctx, min(max(minIdleWatch, 10*time.Since(same[0].at)), maxIdleWatch)) != nil {
		return false
	}
	if after, err := t.sandbox.ReadFunds(ctx, t.no); err != nil || after.Balance != before.Balance {
		t.strangerSeen.Store(true)
		return false
	}
	// A wallet that miscounts is also the likeliest cause of the other differences.
	for _, s := range t.suspicions {
		t.shiftTarget(gap{}.minus(s.gap))
	}
	t.suspicions = nil
	return true
}

func (a *account) shiftTarget(g gap) {
	_ = a.sandbox.aimAt(a.no, a.sandbox.books.account(a.no).target.plus(g)) // The next debit reports a file that cannot be written.
}
