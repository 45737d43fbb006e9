// Package api is the till API: authentication, validation and the mapping
// between HTTP and package authorize. Package till is generated from the spec.
package api

//go:generate ogen --config ogen.yaml --target till --package till --clean spec/till.yaml

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"

	"safeledger/service/api/till"
	"safeledger/service/authorize"
	"safeledger/service/ledger"
	"safeledger/service/metrics"
	"safeledger/service/money"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/settings"
	"safeledger/service/tillkey"
)

// API serves tills.
type API struct {
	Settings   settings.Settings
	Authorizer *authorize.Authorizer
	Keys       *tillkey.Ring
	Admission  *resilience.Bulkhead
	Metrics    *metrics.Metrics
	Log        *slog.Logger
}

// visit is who is asking, and since when.
type visit struct {
	scope      string
	arrived    time.Time
	traceState string
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// HandleTillKey implements till.SecurityHandler.
func (a *API) HandleTillKey(ctx context.Context, _ till.OperationName, key till.TillKey) (context.Context, error) {
	scope, err := a.Keys.Scope(ctx, key.Token)
	if errors.Is(err, ledger.ErrNotFound) {
		err = refusal{till.ProblemCodeUNAUTHORIZED, "the bearer key is unknown or revoked"}
	}
	visitOf(ctx).scope = scope
	return ctx, err
}

var traceparent = regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// Pay implements till.Handler.
func (a *API) Pay(ctx context.Context, sale *till.Sale, params till.PayParams) (*till.PaymentHeaders, error) {
	key, err := readKey("Idempotency-Key", params.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	code := strings.ToUpper(sale.Currency)
	if trace := params.Traceparent; trace.Set && traceparent.MatchString(trace.Value) {
		ctx = resilience.WithTrace(ctx, resilience.Trace{Parent: trace.Value, State: visitOf(ctx).traceState})
	}
	v := visitOf(ctx)
	result, err := a.pay(ctx, authorize.Request{
		Scope: v.scope, Key: key, Sale: payment.Sale{Account: sale.AccountNo, Amount: sale.Amount, Currency: code},
		Arrived: v.arrived,
		Budget:  resilience.Budget(v.arrived, a.Settings.ServerTotal, params.RequestDeadlineMs.Value, params.XDeadline.Value),
	})
	if err != nil {
		return nil, err
	}
	answer := &till.PaymentHeaders{Response: render(&result.Payment, result.Answer()), IdempotentReplayed: ifTrue(result.Replayed)}
	if result.Reason.Retryable() {
		answer.RetryAfter = a.retryAfter(result.RetryAfter)
	}
	if result.Notified != nil {
		answer.Notified.SetTo(*result.Notified)
	}
	return answer, nil
}

// pay takes no new sale in a withdrawn currency, but still replays one that was stored.
func (a *API) pay(ctx context.Context, r authorize.Request) (authorize.Result, error) {
	if money.InUse(r.Currency) {
		return a.Authorizer.Pay(ctx, r)
	}
	result, err := a.Authorizer.Replay(ctx, r)
	if errors.Is(err, ledger.ErrNotFound) || errors.Is(err, authorize.ErrKeyReused) || err == nil && result.Sale != r.Sale {
		err = badRequest("currency %s is not an ISO 4217 code that is in use", r.Currency)
	}
	return result, err
}

// render must give the same bytes in every release: replays are rebuilt with it.
func render(p *payment.Payment, status string) till.Payment {
	body := till.Payment{PaymentId: p.ID, Status: till.PaymentStatus(status), StandIn: ifTrue(p.Mode == payment.StandIn)}
	if p.Reason != "" {
		body.DeclineReason.SetTo(till.PaymentDeclineReason(p.Reason))
		body.Retryable.SetTo(p.Reason.Retryable())
	}
	return body
}

func ifTrue(b bool) till.OptBool { return till.OptBool{Value: b, Set: b} }

// GetPayment implements till.Handler.
func (a *API) GetPayment(ctx context.Context, params till.GetPaymentParams) (*till.Payment, error) {
	id, err := readID(params.PaymentId)
	if err != nil {
		return nil, err
	}
	return a.status(ctx, ledger.Ref{ID: id})
}

// FindPayment implements till.Handler.
func (a *API) FindPayment(ctx context.Context, params till.FindPaymentParams) (*till.Payment, error) {
	key, err := readKey("idempotencyKey", params.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	return a.status(ctx, ledger.Ref{Key: key})
}

func (a *API) status(ctx context.Context, ref ledger.Ref) (*till.Payment, error) {
	ref.Scope = visitOf(ctx).scope
	p, err := a.Authorizer.Status(ctx, ref, visitOf(ctx).arrived)
	if err != nil {
		return nil, err
	}
	body := render(&p, p.Status())
	body.Amount, body.Currency = till.OptInt64{Value: p.Amount, Set: !p.Tombstone()}, till.OptString{Value: p.Currency, Set: !p.Tombstone()}
	body.CreatedAt.SetTo(p.CreatedAt.UTC())
	return &body, nil
}

// Reverse implements till.Handler.
func (a *API) Reverse(ctx context.Context, body *till.ReversalTarget, params till.ReverseParams) (*till.ReversalHeaders, error) {
	key, err := readKey("Idempotency-Key", params.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	target := ledger.Ref{Scope: visitOf(ctx).scope}
	id, byID := body.PaymentId.Get()
	original, byKey := body.OriginalIdempotencyKey.Get()
	switch {
	case byID == byKey:
		err = badRequest("give exactly one of originalIdempotencyKey and paymentId")
	case byID:
		target.ID, err = readID(id)
	default:
		target.Key, err = readKey("originalIdempotencyKey", original)
	}
	if err != nil {
		return nil, err
	}
	r, replayed, err := a.Authorizer.Reverse(ctx, key, target, visitOf(ctx).arrived)
	if err != nil {
		return nil, err
	}
	return &till.ReversalHeaders{Response: renderReversal(r.ID, r.Awaits == 0), IdempotentReplayed: ifTrue(replayed)}, nil
}

// GetReversal implements till.Handler.
func (a *API) GetReversal(ctx context.Context, params till.GetReversalParams) (*till.Reversal, error) {
	id, err := readID(params.ReversalId)
	if err != nil {
		return nil, err
	}
	done, err := a.Authorizer.ReversalDone(ctx, visitOf(ctx).scope, id, visitOf(ctx).arrived)
	if err != nil {
		return nil, err
	}
	return new(renderReversal(id, done)), nil
}

func renderReversal(id uuid.UUID, done bool) till.Reversal {
	if done {
		return till.Reversal{ReversalId: id, Status: till.ReversalStatusCOMPLETED}
	}
	return till.Reversal{ReversalId: id, Status: till.ReversalStatusPENDING}
}
