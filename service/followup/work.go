package followup

import (
	"context"
	"time"

	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// work does one claimed item and returns what to commit. A call that can take
// money must leave within armed.
func (w *Workers) work(ctx context.Context, armed resilience.Deadline, c *payment.Claim) payment.Change {
	switch {
	case c.Queue == payment.QueueAudit:
		return w.audit(ctx, c)
	case c.State == payment.Capturing:
		return w.capture(ctx, armed, c)
	case c.State == payment.StandInApproved:
		return w.post(ctx, armed, c)
	default:
		return w.compensate(ctx, c)
	}
}

// unarmed is the deadline of a lookup, credit or release, none of which can take money.
func (w *Workers) unarmed() resilience.Deadline {
	return resilience.Deadline{At: time.Now().Add(w.Settings.WalletAsyncCall + w.Settings.DeadlineReserve)}
}

func (w *Workers) find(ctx context.Context, c *payment.Claim) wallet.Outcome {
	return w.Wallet.Find(ctx, w.unarmed(), &c.Payment)
}

// lookIfRefused is out, or after a refusal what the wallet shows instead.
func (w *Workers) lookIfRefused(ctx context.Context, c *payment.Claim, out wallet.Outcome) wallet.Outcome {
	if out.Kind == wallet.Rejected {
		return w.find(ctx, c)
	}
	return out
}

func (w *Workers) retry(c *payment.Claim, out wallet.Outcome) payment.Change {
	failure := payment.Failure{Cause: out.Code, Sent: out.Sent(), Permanent: out.Kind == wallet.Rejected}
	return c.Retry(failure, w.Settings.Retry(), w.Random())
}

// capture posts a hold. A refusal only means "look": the hold may have been captured already.
func (w *Workers) capture(ctx context.Context, armed resilience.Deadline, c *payment.Claim) payment.Change {
	out := w.Wallet.Capture(ctx, armed, &c.Payment)
	switch shown := w.lookIfRefused(ctx, c, out); {
	case shown.Kind != wallet.Success:
		return w.retry(c, shown)
	case shown.Status == wallet.Captured:
		return c.Capture()
	case shown.Status == wallet.Held:
		return w.retry(c, out)
	default:
		return c.FailCapture()
	}
}

// post debits a stand-in. Before a refusal is taken as final it looks, since a
// wallet may refuse a blocked account before it notices a duplicate.
func (w *Workers) post(ctx context.Context, armed resilience.Deadline, c *payment.Claim) payment.Change {
	out := w.Wallet.Take(ctx, armed, &c.Payment)
	switch shown := w.lookIfRefused(ctx, c, out); {
	case shown.Kind != wallet.Success:
		return w.retry(c, shown)
	case shown.Found():
		return c.Recover(shown.ID)
	default:
		return c.NotFound(out.Code, w.Settings.AuditAfter)
	}
}

// audit looks again at a payment that was closed on absence.
func (w *Workers) audit(ctx context.Context, c *payment.Claim) payment.Change {
	switch shown := w.find(ctx, c); {
	case shown.Kind != wallet.Success:
		return w.retry(c, shown)
	case shown.Found():
		return c.Drift(shown.ID)
	default:
		return c.StillAbsent(w.Settings.AuditAfter)
	}
}
