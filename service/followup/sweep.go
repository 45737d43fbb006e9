package followup

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// sweepBatch is how many rows one round of a sweep, or of retention, takes.
const sweepBatch = 256

// Sweep declines payments whose request has crashed, and leaves them to the compensator.
func (w *Workers) Sweep(ctx context.Context) error {
	return w.overdue(ctx, ledger.StaleRequests, "swept a stale request", func(p *payment.Payment) payment.Change {
		return p.Abandon(payment.WalletTimeout)
	})
}

// Reconcile revives DEAD work whose rest is over: a debt is never dropped.
func (w *Workers) Reconcile(ctx context.Context) error {
	return w.overdue(ctx, ledger.DeadWork, "revived DEAD work", (*payment.Payment).Revive)
}

// Reap books holds that expired before a capture was ever sent. Those with a
// capture under way are their worker's, which asks the wallet. So are those
// that the wallet cut short, since only its own clock says that they have expired.
func (w *Workers) Reap(ctx context.Context) error {
	return w.overdue(ctx, ledger.ExpiredHolds, "reaped an expired hold", (*payment.Payment).FailCapture)
}

func (w *Workers) overdue(ctx context.Context, which ledger.Overdue, what string, rule func(*payment.Payment) payment.Change) error {
	for {
		found, err := w.Store.Overdue(ctx, which, sweepBatch)
		var commits sync.WaitGroup
		var applied atomic.Bool
		for _, p := range found {
			if which == ledger.ExpiredHolds && p.HoldLife(w.Settings.HoldTTL).Short() {
				continue
			}
			commits.Go(func() {
				change := rule(&p)
				if !w.commit(ctx, &change) {
					return
				}
				applied.Store(true)
				w.Log.Info(what, "payment", p.ID)
				if p.State == payment.Pending {
					w.Metrics.Decided(&change.Payment, max(p.DueAt.Sub(p.CreatedAt), time.Since(p.CreatedAt)))
				}
			})
		}
		commits.Wait()
		if len(found) < sweepBatch || !applied.Load() {
			return err
		}
	}
}

// Prune deletes old delivered events in small batches. Payments and reversals
// stay for good: a key is never forgotten.
func (w *Workers) Prune(ctx context.Context) error {
	for {
		if pruned, err := w.Store.Prune(ctx, w.Settings.EventRetention, sweepBatch); err != nil || pruned < sweepBatch {
			return err
		}
	}
}
