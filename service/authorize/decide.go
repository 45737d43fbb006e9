package authorize

import (
	"context"
	"time"

	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// decision is a change to commit, or a request to try stand-in, which only
// the approving transaction can decide.
type decision struct {
	change     payment.Change
	standIn    bool
	retryAfter time.Duration // how long the wallet asks us to wait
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
		if out.Code == wallet.InvalidRequest {
			return decision{change: p.Decline(payment.WalletRejected)}
		}
		return decision{change: p.Decline(payment.Reason(out.Code))}
	case wallet.Unavailable:
		return a.degrade(p, out)
	case wallet.Ambiguous:
		out = a.Wallet.Find(ctx, by, p)
		if !out.Found() || p.Mode == payment.HoldCapture && out.Status != wallet.Held {
			abandoned := p.Abandon(payment.WalletTimeout)
			abandoned.WalletID = out.ID
			return decision{change: abandoned}
		}
		a.Log.Debug("a lookup settled an ambiguous call", "payment", p.ID)
	case wallet.Success:
	}
	return decision{change: p.Approve(out.ID, a.holdLife(p, out))}
}

// holdLife compares the wallet's expiry with what was asked, and tells the router and the operator of a short one.
func (a *Authorizer) holdLife(p *payment.Payment, out wallet.Outcome) payment.HoldLife {
	if p.Mode != payment.HoldCapture {
		return payment.HoldLife{}
	}
	life := payment.HoldLife{Asked: a.Settings.HoldTTL, Granted: time.Until(out.ExpiresAt)}
	a.Router.noteLife(life)
	if life.Short() {
		a.Metrics.ShortHolds.Inc()
		a.Log.Warn("the wallet granted a hold less time than --hold-ttl", "payment", p.ID, "granted", life.Granted.Round(time.Second).String())
	}
	return life
}

// degrade handles a call that certainly moved nothing. Only the wallet's outage
// qualifies for stand-in: never our own trouble, and never its rate limit.
func (a *Authorizer) degrade(p *payment.Payment, out wallet.Outcome) decision {
	switch {
	case out.Fate == resilience.NoTime:
		return decision{change: p.Decline(payment.DeadlineExceeded)}
	case out.Fate == resilience.Busy:
		return decision{change: p.Decline(payment.WalletUnavailable)}
	case out.Code == wallet.RateLimited:
		return decision{change: p.Decline(payment.WalletUnavailable), retryAfter: out.RetryAfter}
	case !a.Router.MayStandIn():
		return decision{change: p.Unavailable(payment.SwitchedOff)}
	}
	return decision{standIn: true}
}
