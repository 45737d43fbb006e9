package authorize

import (
	"context"
	"time"

	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// decision is a change to commit, or else leave to try stand-in, which only
// the approving transaction can decide.
type decision struct {
	change  payment.Change
	standIn bool
}

// decide asks where the money lives. It never reads a balance and then acts.
func (a *Authorizer) decide(ctx context.Context, by resilience.Deadline, p *payment.Payment) decision {
	if a.Fraud != nil {
		if reason := a.Fraud.screen(ctx, by, p); reason != "" {
			return decision{change: p.Decline(reason)}
		}
	}
	out := a.Wallet.Take(ctx, by, p)
	switch out.Kind {
	case wallet.Rejected:
		return decision{change: p.Decline(payment.Reason(out.Code))}
	case wallet.Unavailable:
		return a.degrade(p, out.Fate)
	case wallet.Ambiguous:
		out = a.Wallet.Find(ctx, by, p)
		if !out.Found() || p.Mode == payment.HoldCapture && out.Status != wallet.Held {
			return decision{change: p.Abandon(payment.WalletTimeout)}
		}
		a.Log.Debug("a lookup settled an ambiguous call", "payment", p.ID)
	case wallet.Success:
	}
	// The hold is older than this commit, so the ledger never takes it for expired too early.
	return decision{change: p.Approve(out.ID, max(a.Settings.HoldTTL, min(time.Until(out.ExpiresAt), maxHold)))}
}

// maxHold bounds how long a wallet's expiresAt is believed.
const maxHold = 365 * 24 * time.Hour

// degrade handles a call that certainly moved nothing. Only the wallet's
// trouble qualifies for stand-in, never our own.
func (a *Authorizer) degrade(p *payment.Payment, fate resilience.Fate) decision {
	switch {
	case fate == resilience.NoTime:
		return decision{change: p.Decline(payment.DeadlineExceeded)}
	case fate == resilience.Busy:
		return decision{change: p.Decline(payment.WalletUnavailable)}
	case !a.Router.MayStandIn():
		return decision{change: p.Unavailable(payment.SwitchedOff)}
	}
	return decision{standIn: true}
}
