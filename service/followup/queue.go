// Package followup does what nobody waits for: captures, refunds, stand-in
// postings, audits, and the sweeps that find work a crash left behind.
package followup

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"safeledger/service/crew"
	"safeledger/service/ledger"
	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/settings"
	"safeledger/service/wallet"
)

const (
	// claimWait is how long a claim may take and still leave its calls their whole timeout.
	claimWait = time.Second
	// ledgerWait bounds a ledger call that no till waits for.
	ledgerWait = 5 * time.Second
)

// Workers is one instance's share of the follow-up work.
type Workers struct {
	Settings settings.Settings
	Store    ledger.Store
	Wallet   *wallet.Client
	Random   func() uint64
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	Due      chan struct{} // holds at most one wake-up
}

// Wake tells the workers that work is due, so that it need not wait for a poll.
func (w *Workers) Wake() {
	select {
	case w.Due <- struct{}{}:
	default:
	}
}

// Run claims whenever a permit is free, and sleeps only when nothing can be
// claimed. When ctx ends, it finishes the items in hand.
func (w *Workers) Run(ctx context.Context) {
	running := crew.New()
	defer running.Wait()
	busy := make(chan struct{}, w.Settings.AsyncPermits)
	poll := time.NewTimer(0)
	defer poll.Stop()
	for ctx.Err() == nil {
		busy <- struct{}{} // waits for a free permit
		<-busy
		room := w.Wallet.Dependency.Breaker.Room(min(cap(busy)-len(busy), w.Settings.ClaimBatch))
		if room > 0 && w.claim(ctx, room, busy, running) == room {
			continue
		}
		poll.Reset(w.Settings.PollEvery)
		select {
		case <-poll.C:
		case <-w.Due:
		case <-ctx.Done():
		}
	}
}

// claim starts up to room items, and returns how many.
func (w *Workers) claim(ctx context.Context, room int, busy chan struct{}, running *crew.Crew) (started int) {
	ctx = context.WithoutCancel(ctx)
	// This timer starts before the claim that arms it, so no call can leave later than the ledger believes.
	wait := claimWait + w.Settings.WalletAsyncCall + w.Settings.DeadlineReserve
	asked := time.Now()
	armed := resilience.Deadline{At: asked.Add(wait), Reserve: w.Settings.DeadlineReserve}
	claims, err := w.Store.Claim(ctx, ledger.Lease{Limit: room, For: w.Settings.ClaimLease, QuietAfter: wait + w.Settings.SettleWindow})
	w.Metrics.LedgerCall("claim", time.Since(asked))
	if err != nil {
		w.Log.Warn("claiming work failed", "error", err)
		return 0
	}
	for claim := range claims {
		started++
		busy <- struct{}{}
		running.Go(func() {
			change := w.work(ctx, armed, &claim)
			<-busy // the permit is for the wallet; the next claim can overlap this commit
			w.commit(ctx, &change)
		})
	}
	return started
}

// commit reports whether change is known to have applied. If it did not, its
// payment has moved on, or the work falls due again by itself.
func (w *Workers) commit(ctx context.Context, change *payment.Change) bool {
	limit := resilience.Until(ctx, time.Now().Add(ledgerWait))
	defer limit.Cancel()
	switch err := w.Store.Commit(limit, *change); {
	case errors.Is(err, ledger.ErrGuardLost):
		w.Log.Debug("a worker lost its guard", "payment", change.ID)
		return false
	case err != nil:
		w.Log.Warn("committing work failed", "payment", change.ID, "error", err)
		return false
	case change.Event == payment.EventDrift:
		w.Log.Error("drift: a movement landed after the settle window", "payment", change.ID)
	case change.Event == payment.EventCaptureFailed:
		w.Log.Error("a hold ended uncaptured", "payment", change.ID)
	case change.Queue == payment.QueueDead:
		w.Log.Error("work is DEAD", "payment", change.ID, "work", change.Work(), "cause", change.LastError)
	}
	return true
}
