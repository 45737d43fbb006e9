package followup

import (
	"context"

	"safeledger/service/payment"
	"safeledger/service/wallet"
)

// compensate returns whatever the wallet shows was taken. It acts on the
// wallet's word and not on ours, which makes its races with a capture or a
// posting safe.
func (w *Workers) compensate(ctx context.Context, c *payment.Claim) payment.Change {
	shown := w.find(ctx, c)
	switch {
	case shown.Kind != wallet.Success:
		return w.retry(c, shown)
	case !shown.Found():
		return c.NotFound("", w.Settings.AuditAfter)
	case c.Absent:
		return c.Drift(shown.ID)
	case c.Mode == payment.HoldCapture:
		return w.endHold(ctx, c, shown)
	default:
		return w.refund(ctx, c, shown.ID)
	}
}

func (w *Workers) endHold(ctx context.Context, c *payment.Claim, hold wallet.Outcome) payment.Change {
	if hold.Status == wallet.Held {
		released := w.Wallet.Release(ctx, w.unarmed(), &c.Payment, hold.ID)
		if hold = released; released.Kind == wallet.Rejected {
			w.Log.Debug("a capture beat a release", "payment", c.ID)
			hold = w.find(ctx, c)
		}
		if hold.Kind != wallet.Success {
			return w.retry(c, hold)
		} else if !hold.Found() || hold.Status == wallet.Held {
			return w.retry(c, released)
		}
	}
	if hold.Status == wallet.Captured {
		return w.refund(ctx, c, hold.ID)
	}
	return c.Undo(hold.ID, "")
}

func (w *Workers) refund(ctx context.Context, c *payment.Claim, walletID string) payment.Change {
	credit := w.Wallet.Credit(ctx, w.unarmed(), &c.Payment)
	if credit.Kind != wallet.Success {
		return w.retry(c, credit)
	}
	return c.Undo(walletID, credit.ID)
}
