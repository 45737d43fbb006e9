package contract

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
)

// gap is how far an account's funds are from its opening, once everything that
// the wallet acknowledged has been undone.
type gap struct{ balance, available int64 }

// restore undoes what the trial did. It goes by the wallet's replies and not by
// the balance, which on a shared sandbox may hold other people's movements.
func (t *trial) restore(ctx context.Context) error {
	played := slices.Clone(t.log)
	if err := t.giveBack(ctx); err != nil {
		return err
	}
	// A request of unknown fate could still land. Sent again, it lands now and never after.
	for _, x := range played {
		if x.opens() && x.unclear() && !x.rejected() {
			if err := t.settle(ctx, x.request); err != nil {
				return err
			}
			if err := t.giveBack(ctx); err != nil {
				return err
			}
		}
	}
	closing := t.read(ctx)
	if closing.unclear() {
		return fmt.Errorf("could not read account %s after giving its money back: %s%s", t.account, closing.trouble, closing.flaw)
	}
	t.gap = gap{closing.got.balance - t.opening.got.balance, closing.got.available - t.opening.got.available}
	if t.gap != (gap{}) && t.breach == nil && t.trouble == nil {
		t.breach = &breach{t.script.contract, "with every acknowledged movement undone, the account is not as it was"}
		if slices.ContainsFunc(played, func(x exchange) bool { return x.op == debit && x.got.code == insufficientFunds }) {
			t.breach.contract = "V4"
		}
		t.evidence = t.transcript(closing)
	}
	if t.gap.balance%t.tenth() == 0 && t.gap.available%t.tenth() == 0 {
		return t.closeGap(ctx) // whole tenths are the wallet's doing with our requests
	}
	return nil
}

// closeGap makes good a gap that is known to come of our requests.
func (t *trial) closeGap(ctx context.Context) error {
	owed := -t.gap.balance
	t.gap = gap{}
	return t.transfer(ctx, owed)
}

func (t *trial) giveBack(ctx context.Context) error {
	for _, q := range t.liveHolds() {
		q.op, q.key = release, fmt.Sprintf("%srestore-%d", t.id, len(t.log))
		if err := t.settle(ctx, q); err != nil {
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
	if q.amount = amount; amount < 0 {
		q.op, q.amount = debit, -amount
	}
	err := t.settle(ctx, q)
	if x := t.log[len(t.log)-1]; err == nil && !x.posted() {
		return t.stranded(x)
	}
	return err
}

func (t *trial) settle(ctx context.Context, q request) error {
	x := t.client.insist(ctx, q)
	t.log = append(t.log, x)
	if x.trouble != "" {
		return t.stranded(x)
	}
	return nil
}

func (t *trial) stranded(x exchange) error {
	why := cmp.Or(x.trouble, fmt.Sprintf("%s %s answered %s", x.method(), x.path(), x.reply))
	return fmt.Errorf("could not restore account %s: %s. It had %s; by the replies so far it is owed %d, and %d holds are left to expire. "+
		"The references start with %s", t.account, why, t.opening.got.funds(), t.owed(), len(t.liveHolds()), t.id)
}

func (x exchange) posted() bool {
	return (x.op == debit || x.op == credit) && (x.got.status == http.StatusCreated || x.got.code == duplicate)
}

// owed is what the acknowledged debits and captures took, less the credits, each counted once.
func (t *trial) owed() (sum int64) {
	counted := map[subject]bool{}
	for _, x := range t.log {
		what, amount := subject{x.op, x.reference}, x.amount
		switch {
		case x.holdID != "" && x.got.state == captured, x.op == release && x.got.code == notActive:
			what = subject{capture, x.holdID}
		case !x.posted():
			continue
		case x.op == credit:
			amount = -amount
		}
		if !counted[what] {
			counted[what] = true
			sum += amount
		}
	}
	return sum
}

// liveHolds names by id the holds that no capture or release is known to have ended.
func (t *trial) liveHolds() (live []request) {
	done := map[string]bool{"": true}
	for _, x := range t.log {
		if x.op == capture && x.got.state == captured || x.op == release && x.trouble == "" {
			done[x.holdID] = true
		}
	}
	for _, x := range t.log {
		if x.op == hold && !done[x.got.id] {
			done[x.got.id], x.holdID = true, x.got.id
			live = append(live, x.request)
		}
	}
	return live
}
