package tracing

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// Store gives a span to each call that a till's request makes to the ledger. It also tells the request's
// own span which payment it concerns, and what was decided.
func (t *Tracer) Store(next ledger.Store) ledger.Store { return store{next, t} }

type store struct {
	ledger.Store
	tracer *Tracer
}

// begin starts the span of a call, and returns what ends it.
func (s store) begin(ctx context.Context, call string) (end func(error)) {
	if !inRequest(ctx) {
		return func(error) {}
	}
	_, span := s.tracer.spans.Start(ctx, "ledger "+call, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("db.system.name", "postgresql")))
	return func(err error) {
		if err != nil && !errors.Is(err, ledger.ErrNotFound) && !errors.Is(err, ledger.ErrGuardLost) {
			span.SetStatus(codes.Error, "not confirmed")
		}
		span.End()
	}
}

// describe notes on the request's span a payment that the ledger has confirmed.
func describe(ctx context.Context, p *payment.Payment, err error) {
	if span := trace.SpanFromContext(ctx); err == nil && span.IsRecording() {
		span.SetAttributes(attribute.String("payment.id", p.ID.String()), attribute.String("payment.scope", p.Scope),
			attribute.String("payment.mode", string(p.Mode)), attribute.String("payment.state", string(p.State)),
			attribute.String("payment.decline_reason", string(p.Reason)))
	}
}

func (s store) Begin(ctx context.Context, in ledger.Intent) error {
	end := s.begin(ctx, "intent")
	err := s.Store.Begin(ctx, in)
	end(err)
	describe(ctx, &in.Payment, err)
	return err
}

func (s store) Load(ctx context.Context, ref ledger.Ref) (payment.Payment, error) {
	end := s.begin(ctx, "read")
	p, err := s.Store.Load(ctx, ref)
	end(err)
	describe(ctx, &p, err)
	return p, err
}

func (s store) Commit(ctx context.Context, c payment.Change) error {
	end := s.begin(ctx, "commit")
	err := s.Store.Commit(ctx, c)
	end(err)
	describe(ctx, &c.Payment, err)
	return err
}

func (s store) CommitStandIn(ctx context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error) {
	end := s.begin(ctx, "stand-in")
	c, err := s.Store.CommitStandIn(ctx, p, decide)
	end(err)
	describe(ctx, &c.Payment, err)
	return c, err
}

func (s store) SaveReversal(ctx context.Context, r payment.Reversal) (payment.Reversal, error) {
	end := s.begin(ctx, "save reversal")
	r, err := s.Store.SaveReversal(ctx, r)
	end(err)
	return r, err
}

func (s store) Reversal(ctx context.Context, scope string, id uuid.UUID) (payment.Reversal, error) {
	end := s.begin(ctx, "read reversal")
	r, err := s.Store.Reversal(ctx, scope, id)
	end(err)
	return r, err
}

func (s store) Scope(ctx context.Context, keyHash [32]byte) (string, error) {
	end := s.begin(ctx, "check key")
	scope, err := s.Store.Scope(ctx, keyHash)
	end(err)
	return scope, err
}
