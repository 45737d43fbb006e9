package followup

import (
	"context"
	"time"

	"safeledger/service/payment"
	"safeledger/service/wallet"
)

// work does the item and returns what to commit.
func (it *item) work(ctx context.Context) payment.Change {
	switch it.Lane() {
	case payment.LaneAudit:
		return it.audit(ctx)
	case payment.LaneCapture:
		return it.capture(ctx)
	case payment.LanePost:
		if it.OnHold() { // A collection first makes sure of how the hold has ended.
			return it.capture(ctx)
		}
		return it.post(ctx)
	default:
		return it.compensate(ctx)
	}
}

// lookIfRefused is out, or after a refusal what the wallet shows instead.
func (it *item) lookIfRefused(ctx context.Context, out wallet.Outcome) wallet.Outcome {
	if out.Kind == wallet.Rejected {
		return it.find(ctx)
	}
	return out
}

// capture posts a hold. A refusal only means "look": the hold may have been captured already.
func (it *item) capture(ctx context.Context) payment.Change {
	if it.WalletID == "" { // The payment was rebuilt from an earlier release's events, which name no hold.
		hold := it.find(ctx)
		if !hold.Found() {
			return it.retry(hold)
		}
		it.WalletID = hold.ID
	}
	out := it.call(ctx, func() wallet.Outcome { return it.Wallet.Capture(ctx, it.armed, &it.Payment) })
	switch shown := it.lookIfRefused(ctx, out); {
	case shown.Kind != wallet.Success:
		return it.retry(shown)
	case shown.Status == wallet.Captured:
		return it.Capture()
	case shown.Status == wallet.Held:
		return it.retry(out)
	case it.Collecting():
		return it.DebitInstead()
	default:
		return it.FailCapture()
	}
}

// post debits a stand-in or a collection. Before a refusal is taken as final it looks, since a
// wallet may refuse a blocked account before it notices a duplicate.
func (it *item) post(ctx context.Context) payment.Change {
	out := it.call(ctx, func() wallet.Outcome { return it.Wallet.Take(ctx, it.armed, it.AtWallet()) })
	switch shown := it.lookIfRefused(ctx, out); {
	case shown.Found():
		return it.Recover(shown.ID)
	case shown.Kind != wallet.Success:
		change := it.retry(shown)
		change.NoteRefusal(out.Code)
		return change
	case out.Code == wallet.InvalidRequest: // That says nothing of the customer's funds, so the debt stands.
		return it.retry(out)
	default:
		change := it.NotFound(out.Code, it.Settings.AuditAfter)
		if !it.WasQuiet {
			// Every claim arms the posting anew. Without jitter, an instance that cannot reach the wallet could always
			// be the first to poll once the payment is quiet, and the refusal would never become final.
			change.Due.After = time.Duration(it.Random() % uint64(it.Settings.PollEvery))
		}
		return change
	}
}

// audit looks again at a payment that was closed on absence.
func (it *item) audit(ctx context.Context) payment.Change {
	switch shown := it.find(ctx); {
	case shown.Kind != wallet.Success:
		return it.retry(shown)
	case shown.Found():
		return it.Drift(shown.ID)
	default:
		return it.StillAbsent(it.Settings.AuditAfter)
	}
}
