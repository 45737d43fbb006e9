package authorize

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// Reverse undoes the payment that target names, in whatever state it is. The
// reversal's key is taken first and its answer stored last. The step between
// can be repeated, so a retry finishes what a crash left.
func (a *Authorizer) Reverse(ctx context.Context, key string, target ledger.Ref, arrived time.Time) (r payment.Reversal, replayed bool, err error) {
	ctx, cancel := a.detach(ctx, arrived)
	defer cancel()
	asked := payment.Reversal{ID: payment.NewID(time.Now(), a.Random), Scope: target.Scope, Key: key, Target: "key:" + target.Key}
	if target.Key == "" {
		asked.Target = "id:" + target.ID.String()
		if _, err := a.Store.Load(ctx, target); err != nil { // an unknown id must leave no row
			return r, false, err
		}
	}
	if r, err = a.Store.SaveReversal(ctx, asked); err != nil {
		return r, false, fmt.Errorf("taking the reversal's key: %w", err)
	} else if r.Target != asked.Target {
		return r, false, ErrKeyReused
	} else if r.Answered() {
		return r, true, nil
	}
	if r.PaymentID, r.Awaits, err = a.undo(ctx, target); err != nil {
		return r, false, err
	}
	if r, err = a.Store.SaveReversal(ctx, r); err != nil {
		return r, false, fmt.Errorf("storing the reversal's answer: %w", err)
	}
	return r, false, nil
}

func (a *Authorizer) undo(ctx context.Context, target ledger.Ref) (paymentID uuid.UUID, awaits int32, err error) {
	for range maxTries {
		if paymentID, awaits, err = a.tryUndo(ctx, target); !errors.Is(err, ledger.ErrGuardLost) {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("reversing the payment: %w", err)
	}
	return paymentID, awaits, err
}

func (a *Authorizer) tryUndo(ctx context.Context, target ledger.Ref) (uuid.UUID, int32, error) {
	p, err := a.Store.Load(ctx, target)
	if errors.Is(err, ledger.ErrNotFound) && target.Key != "" {
		p = payment.Tombstone(payment.NewID(time.Now(), a.Random), target.Scope, target.Key)
		return p.ID, 0, a.Store.Begin(ctx, ledger.Intent{Payment: p})
	} else if err != nil {
		return uuid.Nil, 0, err
	}
	change, needed, awaits := p.Reverse()
	if needed {
		if err = a.Store.Commit(ctx, change); err != nil {
			return uuid.Nil, 0, err
		}
		if p.State == payment.Pending {
			a.Metrics.Decided(&change.Payment, max(0, time.Since(p.CreatedAt)))
		}
		a.Wake()
	}
	return p.ID, awaits, nil
}

// ReversalDone reports whether a reversal is complete today.
func (a *Authorizer) ReversalDone(ctx context.Context, scope string, id uuid.UUID, arrived time.Time) (bool, error) {
	ctx, cancel := a.detach(ctx, arrived)
	defer cancel()
	r, err := a.Store.Reversal(ctx, scope, id)
	if err != nil || !r.Answered() {
		return false, err
	}
	p, err := a.Store.Load(ctx, ledger.Ref{Scope: scope, ID: r.PaymentID})
	return r.Completed(p.Closures), err
}
