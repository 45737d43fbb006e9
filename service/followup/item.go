package followup

import (
	"context"
	"time"

	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// item is one claimed payment in a worker's hands. What the worker learns from
// the wallet is written into the Claim, so that any change carries it.
type item struct {
	*Workers
	payment.Claim
	armed     resilience.Deadline // A call that can take money must leave within this.
	claimedAt time.Time
	leasedAt  time.Time // the claim's time, or its latest renewal's
	calls     int
	refused   bool // The wallet has refused one of the calls.
}

// leaseLost stands for a call that was not made, because the payment may be another worker's by now.
var leaseLost = wallet.Outcome{Kind: wallet.Unavailable, Code: "LEASE_LOST"}

// call makes one of the item's wallet calls. If the lease could run out under a
// call that follows another, it is renewed first. Otherwise slow work would be
// claimed again before each try had finished, and none would ever commit.
func (it *item) call(ctx context.Context, send func() wallet.Outcome) wallet.Outcome {
	if it.calls++; it.calls > 1 && time.Since(it.leasedAt)+it.Settings.WalletAsyncCall+claimWait > it.lease() {
		it.leasedAt = time.Now()
		if renewal := it.Renew(it.lease()); !it.commit(ctx, &renewal) {
			return leaseLost
		}
		it.Version++
	}
	out := send()
	it.refused = it.refused || out.Kind == wallet.Rejected
	return out
}

// unarmed is the deadline of a lookup, credit or release, none of which can take money.
func (it *item) unarmed() resilience.Deadline {
	return resilience.Deadline{At: time.Now().Add(it.Settings.WalletAsyncCall + it.Settings.DeadlineReserve)}
}

func (it *item) find(ctx context.Context) wallet.Outcome {
	return it.call(ctx, func() wallet.Outcome { return it.Wallet.Find(ctx, it.unarmed(), it.AtWallet()) })
}

// retry reschedules the item after a call that settled nothing.
func (it *item) retry(out wallet.Outcome) payment.Change {
	failure := payment.Failure{
		Cause: out.Code, Permanent: out.Kind == wallet.Rejected, RetryAfter: out.RetryAfter,
		Sent: it.refused || out.Sent() && out.Code != wallet.RateLimited,
	}
	if it.State == payment.Capturing {
		// The claim set DueAt to the ledger's time plus the lease.
		failure.HoldLeft = it.HoldExpiresAt.Sub(it.DueAt) + it.lease() - time.Since(it.claimedAt)
	}
	return it.Retry(failure, it.Settings.Retry(), it.Random())
}
