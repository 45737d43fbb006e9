package contract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// maxRefusalsPosted bounds the rounds of giving back what a wallet took after refusing it.
const maxRefusalsPosted = 20

// gap is how far an account's funds are from its opening, once everything that
// the wallet acknowledged has been undone.
type gap struct{ balance, available int64 }

// restore undoes what the trial did. It goes by the wallet's replies and not by
// the balance, which on a shared sandbox may hold other people's movements.
func (t *trial) restore(ctx context.Context) error {
	closing, err := t.undo(ctx, slices.Clone(t.log))
	for range maxRefusalsPosted {
		t.noteRefusals()
		restored := err == nil && t.gap == (gap{})
		if restored || !t.findRefusedDebit(ctx) {
			break
		}
		closing, err = t.undo(ctx, nil)
	}
	if err != nil || t.gap == (gap{}) {
		return err
	}
	if t.breach == nil && t.problem == nil {
		t.breach = &breach{t.script.contract, "with every acknowledged movement undone, the account is not as it was"}
		t.evidence = t.transcript(closing)
	}
	if t.madeOfOwnAmounts(t.gap.balance) && t.madeOfOwnAmounts(t.gap.available) {
		return t.closeGap(ctx)
	}
	return nil
}

// undo gives back what the trial took, sets t.gap, and returns the closing funds.
func (t *trial) undo(ctx context.Context, played []exchange) (closing exchange, err error) {
	if err := t.giveBack(ctx); err != nil {
		return closing, err
	}
	// A request with an unclear reply could still take effect later. Sending it again makes
	// it take effect now, and the wallet then treats the first copy as a duplicate.
	for _, x := range played {
		if x.creates() && x.unclear() && !x.rejected() {
			if err := t.sendAndLog(ctx, x.request); err != nil {
				return closing, err
			}
			if err := t.giveBack(ctx); err != nil {
				return closing, err
			}
		}
	}
	if closing = t.readAccount(ctx); closing.unclear() {
		return closing, fmt.Errorf("could not read account %s after giving its money back: %s%s", t.account, closing.problem, closing.schemaError)
	}
	t.gap = gap{closing.got.balance - t.opening.got.balance, closing.got.available - t.opening.got.available}
	return closing, nil
}

// noteRefusals keeps the account's list of debits that were refused and never acknowledged.
func (t *trial) noteRefusals() {
	for _, x := range t.log {
		if x.op == debit && x.got.code == insufficientFunds {
			t.refusals[t.account][x.reference] = x
		}
	}
	for _, x := range t.log {
		if x.op != credit && x.posted() {
			delete(t.refusals[t.account], x.reference)
		}
	}
}

// findRefusedDebit looks for one more debit that was refused, in this trial or
// an earlier one, and yet posted.
func (t *trial) findRefusedDebit(ctx context.Context) bool {
	for _, x := range t.refusals[t.account] {
		lookup := t.client.sendUntilClear(ctx, request{op: findDebit, account: t.account, reference: x.reference})
		if lookup.unclear() {
			break
		}
		if lookup.posted() {
			if x.sent.Before(t.opening.sent) {
				t.log = slices.Insert(t.log, 0, x)
			}
			t.log = append(t.log, lookup)
			t.focus = x.reference
			t.breach = &breach{"V4", "a debit that was refused has since been posted"}
			t.evidence = t.transcript(t.readAccount(ctx))
			return true
		}
	}
	return false
}

// madeOfOwnAmounts reports whether a difference in the funds is made of the trial's own
// amounts. If so, the wallet caused it while handling our requests.
func (t *trial) madeOfOwnAmounts(difference int64) bool {
	return difference%t.tenth() == 0 || slices.ContainsFunc(t.log, func(x exchange) bool {
		return x.amount > 1 && (difference == x.amount || difference == -x.amount)
	})
}

// closeGap credits or debits away a gap that our own requests are known to have caused.
func (t *trial) closeGap(ctx context.Context) error {
	owed := -t.gap.balance
	t.gap = gap{}
	return t.transfer(ctx, owed)
}

// giveBack releases the trial's live holds, and refunds what it has taken.
func (t *trial) giveBack(ctx context.Context) error {
	for _, q := range t.liveHolds() {
		q.op, q.key = release, fmt.Sprintf("%srestore-%d", t.id, len(t.log))
		if err := t.sendAndLog(ctx, q); err != nil {
			return err
		}
	}
	return t.transfer(ctx, t.owed())
}

// transfer credits a positive amount, and debits a negative one.
func (t *trial) transfer(ctx context.Context, amount int64) error {
	if amount == 0 {
		return nil
	}
	q := t.request(refund(fmt.Sprint("restore-", len(t.log)), oneUnit))
	q.amount = amount
	if amount < 0 {
		q.op, q.amount = debit, -amount
	}
	err := t.sendAndLog(ctx, q)
	if x := t.log[len(t.log)-1]; err == nil && !x.posted() {
		return t.restoreError(x)
	}
	return err
}

func (t *trial) sendAndLog(ctx context.Context, q request) error {
	x := t.client.sendUntilClear(ctx, q)
	t.log = append(t.log, x)
	if x.problem != "" {
		return t.restoreError(x)
	}
	return nil
}

func (t *trial) restoreError(x exchange) error {
	why := cmp.Or(x.problem, fmt.Sprintf("%s %s answered %s", x.method(), x.path(), x.reply))
	return fmt.Errorf("could not restore account %s: %s. It had %s; by the replies so far it is owed %d, and %d holds are left to expire. "+
		"The references start with %s", t.account, why, t.opening.got.funds(), t.owed(), len(t.liveHolds()), t.id)
}
