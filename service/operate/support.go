package operate

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// errDoneAlready is a rule's way to say that the payment is as the operator wants it.
var errDoneAlready = errors.New("that has been done already")

// ensure is change for a command that may be repeated. It also outlasts a worker that changes the payment first.
func (d Desk) ensure(ctx context.Context, id uuid.UUID, action string, apply rule, by Signature) (h History, err error) {
	const tries = 5
	for range tries {
		if h, err = d.change(ctx, id, action, apply, by); !errors.Is(err, ledger.ErrGuardLost) {
			break
		}
	}
	if errors.Is(err, errDoneAlready) {
		return d.History(ctx, ledger.Ref{ID: id}, nil)
	}
	return h, err
}

// Reverse has a payment undone, as its till's reversal would.
func (d Desk) Reverse(ctx context.Context, id uuid.UUID, by Signature) (History, error) {
	return d.ensure(ctx, id, "reverse", func(p *payment.Payment) (payment.Change, error) {
		switch change, needed, _ := p.Reverse(); {
		case needed:
			return change, nil
		case p.State == payment.Declined:
			return change, fmt.Errorf("payment %s was declined and took no money, so there is nothing to return", p.ID)
		case p.State == payment.ReversalPending && p.Queue == payment.NoQueue:
			return change, fmt.Errorf("an operator has closed the refund of payment %s, to settle it another way; `safeledger payments show` says why", p.ID)
		default:
			return change, errDoneAlready
		}
	}, by)
}

// Collect has a worker try once more to take an unrecovered stand-in or a failed capture.
func (d Desk) Collect(ctx context.Context, id uuid.UUID, by Signature) (History, error) {
	if running, err := d.Store.EarlierReleaseIsRunning(ctx); err != nil {
		return History{}, err
	} else if running {
		return History{}, errors.New("an instance of an earlier release is running, and would take a collection for a refund; finish the upgrade first")
	}
	return d.ensure(ctx, id, "collect", func(p *payment.Payment) (payment.Change, error) {
		if p.Collecting() || p.CollectionAsked && (p.State == payment.Debited || p.State == payment.Captured) {
			return payment.Change{}, errDoneAlready
		}
		return p.Collect()
	}, by)
}
