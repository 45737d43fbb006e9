// Package followup does what nobody waits for: captures, refunds, stand-in
// postings, audits, and the sweeps that find work a crash left behind.
package followup

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/service/authorize"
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
	Due      chan struct{}     // holds at most one wake-up
	Router   *authorize.Router // is told how the captures are going

	confirmAfter atomic.Int64 // in Unix nanoseconds: no lookup is made before this merely to confirm what is known
}

// Wake tells the workers that work is due, so that it need not wait for a poll.
func (w *Workers) Wake() {
	select {
	case w.Due <- struct{}{}:
	default:
	}
}

// shift is the state of one Run.
type shift struct {
	*Workers
	lanes   *lanes
	busy    chan struct{} // has one element for each permit in use
	running sync.WaitGroup
}

// Run claims whenever a permit is free, and sleeps only when nothing can be
// claimed. When ctx ends, it finishes the items in hand.
func (w *Workers) Run(ctx context.Context) {
	s := &shift{Workers: w, lanes: newLanes(w.Settings.AsyncPermits, w.Wallet.Gates), busy: make(chan struct{}, w.Settings.AsyncPermits)}
	defer s.running.Wait()
	poll := time.NewTimer(0)
	defer poll.Stop()
	for ctx.Err() == nil {
		s.busy <- struct{}{} // waits for a free permit
		<-s.busy
		if s.claim(context.WithoutCancel(ctx), min(cap(s.busy)-len(s.busy), w.Settings.ClaimBatch)) {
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

// lease is how long a claim lasts. It always covers the claim itself and one call.
func (w *Workers) lease() time.Duration {
	return max(w.Settings.ClaimLease, claimWait+w.Settings.WalletAsyncCall)
}

// claim starts up to free items, and reports whether more may be due.
func (s *shift) claim(ctx context.Context, free int) (more bool) {
	plan := s.lanes.plan(free)
	if len(plan) == 0 {
		return false
	}
	// This timer starts before the claim that arms it, so no call can leave later than the ledger believes.
	wait := claimWait + s.Settings.WalletAsyncCall + s.Settings.DeadlineReserve
	asked := time.Now()
	armed := resilience.Deadline{At: asked.Add(wait), Reserve: s.Settings.DeadlineReserve}
	claims, err := s.Store.Claim(ctx, ledger.Lease{Limit: free, Lanes: plan, For: s.lease(), QuietAfter: wait + s.Settings.SettleWindow})
	s.Metrics.LedgerCall("claim", time.Since(asked))
	if err != nil {
		s.Log.Warn("claiming work failed", "error", err)
		return false
	}
	started, got := 0, map[payment.Lane]int{}
	for claim := range claims {
		started++
		got[claim.Lane()]++
		s.start(ctx, &item{Workers: s.Workers, Claim: claim, armed: armed, claimedAt: asked, leasedAt: asked})
	}
	for _, lane := range exhausted(plan, free, got) {
		if len(lane.Skip) > 0 {
			more = s.lanes.stopSkipping(lane.Lane) || more
		} else if lane.Lane == payment.LaneCapture {
			s.Router.CaughtUp()
		}
	}
	return more || started == free
}

func (s *shift) start(ctx context.Context, it *item) {
	s.busy <- struct{}{}
	end := s.lanes.start(it.Lane(), it.Account)
	s.running.Go(func() {
		change := it.work(ctx)
		end()
		<-s.busy // the permit is for the wallet; the next claim can overlap this commit
		if s.commit(ctx, &change) && change.Event == payment.EventCaptured {
			s.Router.Captured()
		}
	})
}

// commit reports whether change is known to have applied. If it did not, its
// payment has moved on, or the work falls due again by itself.
func (w *Workers) commit(ctx context.Context, change *payment.Change) bool {
	ctx, cancel := context.WithTimeout(ctx, ledgerWait)
	defer cancel()
	switch err := w.Store.Commit(ctx, *change); {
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
