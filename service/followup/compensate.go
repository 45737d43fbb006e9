package followup

import (
	"context"
	"time"

	"safeledger/service/payment"
	"safeledger/service/wallet"
)

// compensate returns whatever was taken. It acts on the wallet's word and not
// on our state, which makes its races with a capture or a posting safe. That
// includes the wallet's earlier word: once it has shown a debit, a hold or a
// capture, no lookup that fails or finds nothing takes that back.
func (it *item) compensate(ctx context.Context) payment.Change {
	var shown wallet.Outcome
	if it.WalletID != "" {
		if shown = it.confirm(ctx); shown.Code == wallet.Mismatch {
			return it.retry(shown)
		}
	} else {
		switch shown = it.find(ctx); {
		case shown.Kind != wallet.Success:
			return it.retry(shown)
		case !shown.Found():
			return it.NotFound("", it.Settings.AuditAfter)
		case it.Absent:
			return it.Drift(shown.ID)
		}
		it.WalletID = shown.ID
	}
	if it.Mode == payment.HoldCapture && !it.WasCaptured {
		return it.endHold(ctx, shown)
	}
	return it.refund(ctx)
}

// confirmPause is how long lookups are spared after one that confirmed nothing, or did so slowly.
const confirmPause = 10 * time.Second

// confirm looks up a movement that the ledger already knows, to notice a wallet
// that contradicts itself. The repair does not need that, so it is left out while
// lookups are failing or slow.
func (it *item) confirm(ctx context.Context) wallet.Outcome {
	start := time.Now()
	if start.UnixNano() < it.confirmAfter.Load() && it.LastError != wallet.Mismatch {
		return wallet.Outcome{}
	}
	shown := it.find(ctx)
	if shown.Cause != "" || time.Since(start) > it.Settings.BreakerSlowCall {
		it.confirmAfter.Store(time.Now().Add(confirmPause).UnixNano())
	}
	if shown.Denied() || it.WasCaptured && it.OnHold() && shown.Found() && shown.Status != wallet.Captured {
		it.Metrics.Forgotten.Inc()
		it.Log.Error("the wallet no longer shows a movement that it confirmed", "payment", it.ID)
	}
	return shown
}

// endHold releases a hold that is not known to have ended, or refunds one that turns out to be captured.
func (it *item) endHold(ctx context.Context, hold wallet.Outcome) payment.Change {
	if !hold.Found() || hold.Status == wallet.Held {
		released := it.call(ctx, func() wallet.Outcome { return it.Wallet.Release(ctx, it.unarmed(), &it.Payment, it.WalletID) })
		if hold = released; released.Kind == wallet.Rejected {
			it.Log.Debug("a capture beat a release", "payment", it.ID)
			hold = it.find(ctx)
		}
		if hold.Kind != wallet.Success {
			return it.retry(hold)
		} else if hold.Status == wallet.Held {
			return it.retry(released)
		}
	}
	if hold.Status == wallet.Captured {
		it.WasCaptured = true
		return it.refund(ctx)
	}
	return it.Undo("")
}

func (it *item) refund(ctx context.Context) payment.Change {
	credit := it.call(ctx, func() wallet.Outcome { return it.Wallet.Credit(ctx, it.unarmed(), &it.Payment) })
	if credit.Kind != wallet.Success {
		return it.retry(credit)
	}
	return it.Undo(credit.ID)
}
