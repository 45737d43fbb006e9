// Package authorize is the till's path: the idempotency gate, the decision,
// reversals and status. Nothing here is ever queued; a person is waiting.
package authorize

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/settings"
	"safeledger/service/wallet"
)

var (
	// ErrInFlight means that the key's payment is not decided yet.
	ErrInFlight = errors.New("the payment under this key is still being decided")
	// ErrKeyReused means that the key was first used for something else.
	ErrKeyReused = errors.New("this Idempotency-Key was first used with other content")
)

// commitGrace is how long past the server's deadline a decision may take to
// commit. By default that is 2.8 s, which still leaves the till its answer in 3.
const commitGrace = 400 * time.Millisecond

// maxTries bounds the rounds of a request that keeps losing its guard or its acknowledgement.
const maxTries = 5

// Authorizer serves tills. An error other than those named in this package and
// ledger.ErrNotFound means that the outcome is unknown.
type Authorizer struct {
	Settings settings.Settings
	Store    ledger.Store
	Router   *Router
	Wallet   *wallet.Client
	Fraud    *Neighbour // optional
	Notifier *Neighbour // optional
	Wake     func()     // tells the workers that work is due
	Random   func() uint64
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// Request is one POST of a payment.
type Request struct {
	Scope, Key string
	payment.Sale
	Arrived time.Time
	Budget  time.Duration // from Arrived
}

// Result is a committed decision.
type Result struct {
	payment.Payment
	Replayed bool
	Notified *bool // set on the first answer to an approval, if there is a notifier
	// RetryAfter is how long the wallet has asked us to wait, on the first answer to a sale that it turned away.
	RetryAfter time.Duration
}

// Pay decides a sale once, however often and wherever its key is sent.
func (a *Authorizer) Pay(ctx context.Context, r Request) (Result, error) {
	ctx, cancel := a.detach(ctx, r.Arrived)
	defer cancel()
	by := resilience.Deadline{At: r.Arrived.Add(r.Budget), Reserve: a.Settings.DeadlineReserve}

	// The intent arms the wallet call: nothing is sent past the deadline, so
	// nothing can land later than a settle window after it.
	p := payment.Payment{
		ID: payment.NewID(r.Arrived, a.Random), Scope: r.Scope, Key: r.Key, Sale: r.Sale,
		State: payment.Pending, Queue: payment.QueuePending, Mode: a.Router.Route(r.Account),
	}
	var result Result
	if p.Mode == payment.HoldCapture {
		defer func() { a.Router.holdDecided(result.State == payment.Held) }()
	}
	wait := by.Remaining()
	err := a.Store.Begin(ctx, ledger.Intent{Payment: p, QuietAfter: wait + a.Settings.SettleWindow, DueAfter: wait + a.Settings.StaleAfter})
	if errors.Is(err, ledger.ErrGuardLost) {
		if result, err := a.Replay(ctx, r); !errors.Is(err, ledger.ErrNotFound) {
			return result, err
		}
		return Result{}, errors.New("the key was taken and is now free again") // Only a failover can take a key back.
	} else if err != nil {
		return Result{}, fmt.Errorf("storing the intent: %w", err)
	}

	d := a.decide(ctx, by, &p)
	decided, err := a.commit(ctx, &p, d, r.Arrived)
	if err != nil {
		return Result{}, err
	}
	result = Result{Payment: decided, RetryAfter: d.retryAfter}
	if decided.Queue == payment.QueueWork && decided.Reason == "" {
		a.Wake()
	}
	if decided.Reason == "" && a.Notifier != nil {
		result.Notified = new(a.Notifier.notify(ctx, by, &decided))
	}
	return result, nil
}

// detach outlives a till that hangs up: that must cancel nothing. Its deadline counts from the
// request's arrival, so that the wait for admission and the check of its key are a part of it.
func (a *Authorizer) detach(ctx context.Context, arrived time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadline(context.WithoutCancel(ctx), arrived.Add(a.Settings.ServerTotal+commitGrace))
}

// Replay answers with the decision stored under the request's key, or with ledger.ErrNotFound.
func (a *Authorizer) Replay(ctx context.Context, r Request) (Result, error) {
	ctx, cancel := a.detach(ctx, r.Arrived)
	defer cancel()
	p, err := a.Store.Load(ctx, ledger.Ref{Scope: r.Scope, Key: r.Key})
	switch {
	case err != nil:
		return Result{}, fmt.Errorf("reading the key's payment: %w", err)
	case p.Sale != r.Sale && !p.Tombstone():
		return Result{}, ErrKeyReused
	case p.State == payment.Pending:
		return Result{}, ErrInFlight
	}
	return Result{Payment: p, Replayed: true}, nil
}

// commit returns the decision that the ledger holds, which is another's if the
// sweeper or a reversal came first.
func (a *Authorizer) commit(ctx context.Context, p *payment.Payment, d decision, arrived time.Time) (payment.Payment, error) {
	for range maxTries {
		var err error
		change := d.change
		if d.standIn {
			change, err = a.Store.CommitStandIn(ctx, *p, func(s payment.Standing) payment.Change {
				return p.StandIn(s, a.Settings.StandinKnownFor)
			})
		} else {
			err = a.Store.Commit(ctx, change)
		}
		if err == nil {
			a.Metrics.Decided(&change.Payment, time.Since(arrived))
			return change.Payment, nil
		}
		stored, loadErr := a.Store.Load(ctx, ledger.Ref{Scope: p.Scope, ID: p.ID})
		switch {
		case loadErr != nil: // formatted, not wrapped: "not found" here is no 404
			return stored, fmt.Errorf("committing the decision: %s; then reading it: %s", err.Error(), loadErr.Error())
		case stored.State == payment.Pending:
			continue // the first try may still land, but the guard lets only one through
		case errors.Is(err, ledger.ErrGuardLost):
			a.Log.Info("a decision lost its guard", "payment", p.ID)
		default:
			a.Log.Info("an unacknowledged decision was settled", "payment", p.ID)
			a.Metrics.Decided(&stored, time.Since(arrived))
		}
		return stored, nil
	}
	return payment.Payment{}, errors.New("the ledger would not take the decision")
}

// Status is a decided payment as it stands today.
func (a *Authorizer) Status(ctx context.Context, ref ledger.Ref, arrived time.Time) (payment.Payment, error) {
	ctx, cancel := a.detach(ctx, arrived)
	defer cancel()
	p, err := a.Store.Load(ctx, ref)
	if err == nil && p.State == payment.Pending {
		err = ErrInFlight
	}
	return p, err
}
