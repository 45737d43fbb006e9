package authorize

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"safeledger/service/payment"
	"safeledger/service/resilience"
)

// Neighbour is the fraud service or the notifier.
type Neighbour struct {
	Dependency *resilience.Dependency
	Limit      time.Duration
	Log        *slog.Logger
}

// screen is the fraud check: it returns why to decline, if at all. In doubt it declines.
func (n *Neighbour) screen(ctx context.Context, by resilience.Deadline, p *payment.Payment) payment.Reason {
	reason := payment.FraudUnavailable
	fate, _ := n.post(ctx, by, p, "the fraud check gave no verdict", func(status int, body []byte) bool {
		var verdict struct {
			Allow *bool `json:"allow"`
		}
		if status != http.StatusOK || json.Unmarshal(body, &verdict) != nil || verdict.Allow == nil {
			return false
		}
		if reason = payment.FraudRejected; *verdict.Allow {
			reason = ""
		}
		return true
	})
	if fate == resilience.NoTime {
		return payment.DeadlineExceeded
	}
	return reason
}

// notify reports whether the notifier took the approval.
func (n *Neighbour) notify(ctx context.Context, by resilience.Deadline, p *payment.Payment) bool {
	_, taken := n.post(ctx, by, p, "a notification failed", func(status int, _ []byte) bool { return status/100 == 2 })
	return taken
}

// post sends the sale, and logs complaint with its cause unless read understands the reply.
func (n *Neighbour) post(
	ctx context.Context, by resilience.Deadline, p *payment.Payment, complaint string, read func(status int, body []byte) bool,
) (fate resilience.Fate, understood bool) {
	body, _ := json.Marshal(struct { // Text and numbers always encode.
		PaymentID string `json:"paymentId"`
		AccountNo string `json:"accountNo"`
		Amount    int64  `json:"amount"`
		Currency  string `json:"currency"`
	}{p.ID.String(), p.Account, p.Amount, p.Currency})
	call := resilience.Call{Claimant: resilience.Claimant{Scope: p.Scope, Account: p.Account}, Body: body, Deadline: by, Limit: n.Limit}
	ending := n.Dependency.Do(ctx, &call, func(status int, body []byte) resilience.Health {
		understood = read(status, body)
		return resilience.Unrevealed // A neighbour has no breaker.
	})
	if !understood && ending.Fate >= resilience.NotConnected {
		n.Log.Warn(complaint, "error", ending.Cause())
	}
	return ending.Fate, understood
}
