package authorize

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"safeledger/service/payment"
	"safeledger/service/resilience"
)

// Neighbour is the fraud service or the notifier.
type Neighbour struct {
	Dependency *resilience.Dependency
	URL        *url.URL
	Limit      time.Duration
}

// screen is the fraud check: it returns why to decline, if at all. In doubt it declines.
func (n *Neighbour) screen(ctx context.Context, by resilience.Deadline, p *payment.Payment) payment.Reason {
	reason := payment.FraudUnavailable
	fate := n.post(ctx, by, p, func(status int, body []byte) bool {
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
func (n *Neighbour) notify(ctx context.Context, by resilience.Deadline, p *payment.Payment) (taken bool) {
	n.post(ctx, by, p, func(status int, _ []byte) bool {
		taken = status/100 == 2
		return taken
	})
	return taken
}

// post needs no escaping: the API admits no account or currency that would.
func (n *Neighbour) post(ctx context.Context, by resilience.Deadline, p *payment.Payment, read func(int, []byte) bool) resilience.Fate {
	body := `{"paymentId":"` + p.ID.String() + `","accountNo":"` + p.Account +
		`","amount":` + strconv.FormatInt(p.Amount, 10) + `,"currency":"` + p.Currency + `"}`
	fate, _ := n.Dependency.Do(ctx, &resilience.Call{URL: *n.URL, Body: []byte(body), Deadline: by, Limit: n.Limit}, read)
	return fate
}
