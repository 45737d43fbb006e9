package wallet

import (
	"context"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"time"

	"safeledger/service/metrics"
	"safeledger/service/payment"
	"safeledger/service/resilience"
)

// Client calls the wallet through one bulkhead. References and keys derive
// from the payment's id, so a repeat after any crash is the same request.
type Client struct {
	Dependency *resilience.Dependency
	Base       *url.URL
	Move, Look time.Duration // timeouts of calls that move money, and of lookups
	HoldTTL    time.Duration
	Metrics    *metrics.Metrics
	Log        *slog.Logger
}

// Take debits the amount, or in HOLD_CAPTURE mode holds it.
func (c *Client) Take(ctx context.Context, by resilience.Deadline, p *payment.Payment) Outcome {
	id := p.ID.String()
	if p.Mode == payment.HoldCapture {
		ttl := `,"ttlSeconds":` + strconv.FormatInt(int64(c.HoldTTL/time.Second), 10)
		return c.do(ctx, by, &request{op: &hold, payment: p, reference: id, key: "hold:" + id,
			path: "/v2/accounts/" + p.Account + "/holds", body: movement(id, p.Sale, ttl)})
	}
	return c.do(ctx, by, &request{op: &debit, payment: p, reference: id,
		path: "/v1/accounts/" + p.Account + "/debits", body: movement(id, p.Sale, "")})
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
		path: "/v1/accounts/" + p.Account + "/credits", body: movement(reference, p.Sale, "")})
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

// movement needs no escaping: a reference is a UUID, and a currency three letters.
func movement(reference string, sale payment.Sale, more string) []byte {
	return []byte(`{"reference":"` + reference + `","amount":` + strconv.FormatInt(sale.Amount, 10) + `,"currency":"` + sale.Currency + `"` + more + `}`)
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
	target := *c.Base
	target.RawPath = strings.TrimSuffix(c.Base.EscapedPath(), "/") + r.path
	target.Path, _ = url.PathUnescape(target.RawPath) // both parts were escaped by package url
	if r.op.list {
		target.RawQuery = "reference=" + r.reference
	}
	var out Outcome
	call := resilience.Call{URL: target, Body: r.body, Key: r.key, Deadline: by, Limit: c.Move}
	if r.body == nil {
		call.Limit = c.Look
	}
	fate, took := c.Dependency.Do(ctx, &call, func(status int, body []byte) bool {
		out = r.classify(status, body)
		return out.Kind == Success || out.Kind == Rejected || out.Code == Mismatch
	})
	if fate != resilience.Answered {
		out = unanswered[fate]
	}
	out.Fate = fate
	c.Metrics.WalletCall(r.op.name, string(out.Kind), took, out.Sent())
	if out.Code == Mismatch {
		c.Metrics.Mismatches.Inc()
		c.Log.Error("the wallet holds another movement under this payment's reference", "payment", r.payment.ID, "operation", r.op.name)
	} else if out.Kind != Success && c.Log.Enabled(ctx, slog.LevelDebug) {
		c.Log.Debug("wallet call", "operation", r.op.name, "outcome", string(out.Kind), "code", out.Code, "payment", r.payment.ID)
	}
	return out
}
