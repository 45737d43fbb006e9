package contract

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// Restoring believes nothing but a reading of the account's funds. It never repeats a reference
// or a key, and it takes no acknowledgement, refusal or lookup as proof, because each of those is
// a contract that the wallet may break.

const (
	maxTransfers    = 12
	maxLandingWait  = 3 * time.Second // for a transfer to show in the balance
	landingPoll     = 200 * time.Millisecond
	restoreRequests = 8 // at once, on one account
)

// restore gives one account its target funds.
func (s *Sandbox) restore(ctx context.Context, account string) error {
	target := s.books.account(account).target
	err := s.unblock(ctx, account)
	var funds Funds
	if err == nil {
		funds, err = s.freeHolds(ctx, account, target.held())
	}
	if err == nil {
		funds, err = s.level(ctx, account, funds, nil)
	}
	switch {
	case err != nil:
		return fmt.Errorf("could not restore account %s to %s: %w", account, target, err)
	case funds != target:
		return fmt.Errorf("account %s had %s, and now has %s: releasing the run's holds does not make up the difference", account, target, funds)
	}
	return nil
}

func (s *Sandbox) unblock(ctx context.Context, account string) error {
	if !s.books.account(account).blocked {
		return nil
	}
	if s.options.SetBlocked == nil {
		return errors.New("the run blocked it: give --block-command")
	}
	if err := s.options.SetBlocked(context.WithoutCancel(ctx), account, false); err != nil {
		return err
	}
	return s.books.note(entry{Event: unblocked, Account: account})
}

// freeHolds ends the run's holds until no more than wantHeld is held. It starts with those
// known to be live. Holds that were refused, or said to have ended, come last.
func (s *Sandbox) freeHolds(ctx context.Context, account string, wantHeld int64) (Funds, error) {
	funds, err := s.ReadFunds(ctx, account)
	for _, suspect := range []func(holdRecord, bool) bool{
		func(h holdRecord, inDoubt bool) bool { return inDoubt || h.id != "" && !h.ended },
		func(h holdRecord, _ bool) bool { return !h.ended },
		func(h holdRecord, _ bool) bool { return h.ended },
	} {
		if err != nil || funds.held() <= wantHeld {
			break
		}
		_ = inParallel(s.books.holdsThat(account, suspect), restoreRequests, func(h holdRecord) error {
			s.endHold(ctx, h)
			return nil
		})
		funds, err = s.ReadFunds(ctx, account)
	}
	return funds, err
}

// endHold releases a hold. If the wallet will not, it captures the hold, since a credit can
// then return the money. It returns the exchanges.
func (s *Sandbox) endHold(ctx context.Context, h holdRecord) (log []exchange) {
	q := request{op: findHold, account: h.account, reference: h.reference, holdID: h.id, amount: h.amount}
	if h.id == "" {
		x := s.client.sendUntilClear(ctx, q)
		if x.got.reference != h.reference || x.got.id == "" {
			return nil
		}
		q.holdID = x.got.id
	}
	for _, q.op = range []op{release, capture} {
		var tries []exchange
		for len(tries) == 0 || worthRepeating(tries) {
			time.Sleep(backoff(len(tries)))
			q.key = fmt.Sprint(q.op, ":", uuid.New())
			s.client.pacer.wait(1)
			x := s.client.send(ctx, q)
			tries, log = append(tries, x), append(log, x)
			if x.got.code == notActive || x.got.state != "" && x.got.state != held || x.credentialsRefused() {
				return log
			}
		}
		if h.ended || log[len(log)-1].unclear() {
			break
		}
	}
	return log
}

// level credits or debits an account until it has its target balance, starting from the given
// reading. If it is not nil, observe sees each transfer with the funds around it, and may change the target.
func (s *Sandbox) level(ctx context.Context, account string, funds Funds, observe func(x exchange, before, after Funds)) (Funds, error) {
	var x exchange
	for try, fruitless := 0, 0; ; try++ {
		owed := s.books.account(account).target.Balance - funds.Balance
		if owed == 0 {
			return funds, nil
		} else if try == maxTransfers || x.credentialsRefused() && fruitless > 1 {
			return funds, fmt.Errorf("it has %s, after %s %s answered %s", funds, x.op.method(), x.path(), x.reply)
		}
		time.Sleep(backoff(fruitless))
		q := request{op: credit, account: account, reference: uuid.NewString(), amount: owed, currency: funds.Currency}
		if owed < 0 {
			q.op, q.amount = debit, -owed
		}
		// A wallet that refuses a large amount may take it in parts.
		if !x.unclear() && fruitless > 0 {
			q.amount = max(1, min(q.amount, x.amount/2))
		}
		q.amount = min(q.amount, maxAmount)
		s.client.pacer.wait(1)
		x = s.client.send(ctx, q)
		after, err := s.awaitChange(ctx, x, funds)
		if err != nil {
			return funds, err
		}
		if observe != nil {
			observe(x, funds, after)
		}
		if fruitless++; after.Balance != funds.Balance {
			fruitless = 0
		}
		funds = after
	}
}

// awaitChange reads the funds after a transfer. Unless the wallet refused it, the balance gets
// a little time to change.
func (s *Sandbox) awaitChange(ctx context.Context, x exchange, before Funds) (Funds, error) {
	for {
		after, err := s.ReadFunds(ctx, x.account)
		switch {
		case err != nil || x.got.status/100 != 2 && !x.mayHaveMoved():
			return after, err
		case after.Balance != before.Balance:
			return after, s.books.note(entry{Event: shown, Account: x.account, Op: x.op, Reference: x.reference})
		case time.Since(x.answered) > min(maxLandingWait, s.options.SettleWindow):
			return after, s.books.noteRequest(x.request) // Whatever the wallet said, the transfer is in doubt.
		}
		time.Sleep(landingPoll)
	}
}
