package wallet

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"time"

	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
)

// Client calls the wallet through one bulkhead. References and keys derive
// from the payment's id, so a repeat after any crash is the same request.
type Client struct {
	Dependency *resilience.Dependency
	Gates      map[string]*resilience.Gate // by operation; one that has none is always tried
	Move, Look time.Duration               // timeouts of calls that move money, and of lookups
	HoldTTL    time.Duration
	Metrics    *metrics.Metrics
	Log        *slog.Logger
}

// ParseEndpoint reads --wallet-url and --wallet-header.
func ParseEndpoint(address string, headers []string) (resilience.Endpoint, error) {
	e, err := resilience.ParseEndpoint("--wallet-url", address, headers)
	switch {
	case err != nil:
		return e, err
	case e.URL.Query().Has("reference"):
		return e, errors.New("the query of --wallet-url has a parameter named reference, which lookups need for themselves")
	}
	return e, nil
}

// Take debits the amount, or in HOLD_CAPTURE mode holds it.
func (c *Client) Take(ctx context.Context, by resilience.Deadline, p *payment.Payment) Outcome {
	id := p.ID.String()
	if p.Mode == payment.HoldCapture {
		return c.do(ctx, by, &request{op: &hold, payment: p, reference: id, key: "hold:" + id,
			path: "/v2/accounts/" + p.Account + "/holds", body: movement(id, p.Sale, c.HoldTTL)})
	}
	return c.do(ctx, by, &request{op: &debit, payment: p, reference: id,
		path: "/v1/accounts/" + p.Account + "/debits", body: movement(id, p.Sale, 0)})
}

// Find looks for what Take may have made.
func (c *Client) Find(ctx context.Context, by resilience.Deadline, p *payment.Payment) Outcome {
	r := &request{op: &findDebit, payment: p, reference: p.ID.String(), path: "/v1/accounts/" + p.Account + "/debits"}
	if p.Mode == payment.HoldCapture {
		r.op, r.path = &findHold, "/v2/accounts/"+p.Account+"/holds"
		if p.WalletID != "" {
			r.op, r.path, r.holdID = &getHold, "/v2/holds/"+url.PathEscape(p.WalletID), p.WalletID
		}
	}
	return c.do(ctx, by, r)
}

// Credit returns the amount.
func (c *Client) Credit(ctx context.Context, by resilience.Deadline, p *payment.Payment) Outcome {
	reference := "rev-" + p.ID.String()
	return c.do(ctx, by, &request{op: &credit, payment: p, reference: reference,
		path: "/v1/accounts/" + p.Account + "/credits", body: movement(reference, p.Sale, 0)})
}

// Capture posts the payment's hold.
func (c *Client) Capture(ctx context.Context, by resilience.Deadline, p *payment.Payment) Outcome {
	return c.endHold(ctx, by, &capture, p, p.WalletID)
}

// Release frees a hold.
func (c *Client) Release(ctx context.Context, by resilience.Deadline, p *payment.Payment, holdID string) Outcome {
	return c.endHold(ctx, by, &release, p, holdID)
}

func (c *Client) endHold(ctx context.Context, by resilience.Deadline, op *operation, p *payment.Payment, holdID string) Outcome {
	id := p.ID.String()
	return c.do(ctx, by, &request{op: op, payment: p, reference: id, holdID: holdID, key: op.name + ":" + id,
		path: "/v2/holds/" + url.PathEscape(holdID) + "/" + op.name, body: []byte("{}")})
}

// movement is the body of a debit or a credit, or with a ttl of a hold.
func movement(reference string, sale payment.Sale, ttl time.Duration) []byte {
	body, _ := json.Marshal(struct { // Text and numbers always encode.
		Reference  string `json:"reference"`
		Amount     int64  `json:"amount"`
		Currency   string `json:"currency"`
		TTLSeconds int64  `json:"ttlSeconds,omitzero"`
	}{reference, sale.Amount, sale.Currency, int64(ttl / time.Second)})
	return body
}

type request struct {
	op        *operation
	payment   *payment.Payment
	reference string
	holdID    string
	path, key string // path is escaped
	body      []byte
}

func (c *Client) do(ctx context.Context, by resilience.Deadline, r *request) Outcome {
	call := resilience.Call{
		Claimant: resilience.Claimant{Operation: r.op.name, Scope: r.payment.Scope, Account: r.payment.Account},
		Path:     r.path, Body: r.body, Key: r.key, Deadline: by, Limit: c.Move, Gate: c.Gates[r.op.name],
	}
	if r.op.list {
		call.Query = "reference=" + r.reference
	}
	if r.op.name == OpLookup {
		call.Limit = c.Look
	}
	var out Outcome
	ending := c.Dependency.Do(ctx, &call, func(status int, body []byte) resilience.Health {
		out = r.classify(status, body)
		return out.health()
	})
	if ending.Fate != resilience.Answered {
		out = withoutBody[ending.Fate]
	}
	out.Fate, out.RetryAfter = ending.Fate, ending.RetryAfter
	if ending.Fate >= resilience.NotConnected && out.health() != resilience.Healthy {
		out.Cause = ending.Cause()
	}
	c.report(ctx, r, out, ending.Took)
	return out
}

// report counts a call, and logs what an operator must know of it.
func (c *Client) report(ctx context.Context, r *request, out Outcome, took time.Duration) {
	operation := r.op.name
	c.Metrics.WalletCall(operation, string(out.Kind), took, out.Sent())
	switch {
	case out.Code == Mismatch:
		c.Metrics.Mismatches.Inc()
		c.Log.Error("the wallet holds another movement under this payment's reference", "payment", r.payment.ID, "operation", operation)
	case out.Code == InvalidRequest:
		c.Metrics.InvalidRequests.WithLabelValues(operation).Inc()
		c.Log.Error("the wallet called a request invalid", "payment", r.payment.ID, "operation", operation)
	case out.Cause != "":
		c.Log.Warn("a wallet call failed", "operation", operation, "code", out.Code, "error", out.Cause)
	}
	if out.Code == RateLimited {
		c.Metrics.RateLimited.WithLabelValues(operation).Inc()
	}
	if out.Kind != Success && c.Log.Enabled(ctx, slog.LevelDebug) {
		c.Log.Debug("wallet call", "operation", operation, "outcome", string(out.Kind), "code", out.Code, "payment", r.payment.ID)
	}
}
