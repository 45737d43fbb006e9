package tracing

import (
	"context"
	"errors"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"safeledger/service/resilience"
)

const statusCode = "http.response.status_code"

var tillRoute = regexp.MustCompile(`^(/v1/(?:payments|reversals))(/[^/]+)?$`)

// routeOf names a till's request without anything that the till chose.
func routeOf(r *http.Request) string {
	parts := tillRoute.FindStringSubmatch(r.URL.Path)
	switch {
	case parts == nil || r.Method != http.MethodGet && r.Method != http.MethodPost:
		return "unknown route"
	case parts[2] != "":
		return r.Method + " " + parts[1] + "/{id}"
	}
	return r.Method + " " + parts[1]
}

// Handler gives each request a span, within the till's own trace if it has sent one.
func (t *Tracer) Handler(tills http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := t.spans.Start(ctx, routeOf(r), trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		tills.ServeHTTP(statusNoter{w, span}, r.WithContext(ctx))
	})
}

type statusNoter struct {
	http.ResponseWriter
	span trace.Span
}

func (n statusNoter) WriteHeader(status int) {
	noteStatus(n.span, status)
	n.ResponseWriter.WriteHeader(status)
}

// noteStatus takes only a 5xx for an error. A 4xx is a refusal, and so an answer.
func noteStatus(span trace.Span, status int) {
	if span.SetAttributes(attribute.Int(statusCode, status)); status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, http.StatusText(status))
	}
}

// Wallet gives a span to each call that a till's request makes to the wallet.
func (t *Tracer) Wallet(next http.RoundTripper) http.RoundTripper {
	return transport{t, next, func(r *http.Request) string {
		if last := path.Base(r.URL.Path); r.Method == http.MethodPost && slices.Contains([]string{"debits", "holds"}, last) {
			return "wallet " + strings.TrimSuffix(last, "s")
		}
		return "wallet lookup"
	}}
}

// Neighbours does the same for the fraud service, whose URL is given, and the notifier.
func (t *Tracer) Neighbours(next http.RoundTripper, fraudURL string) http.RoundTripper {
	fraud, _ := resilience.ParseEndpoint("", fraudURL, nil) // With no valid URL, no call goes there.
	return transport{t, next, func(r *http.Request) string {
		if r.URL.String() == fraud.URL.String() {
			return "fraud check"
		}
		return "notification"
	}}
}

type transport struct {
	*Tracer
	next   http.RoundTripper
	nameOf func(*http.Request) string
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !inRequest(r.Context()) {
		return t.next.RoundTrip(r)
	}
	ctx, span := t.spans.Start(r.Context(), t.nameOf(r), trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("server.address", r.URL.Hostname())))
	defer span.End()
	r = r.Clone(ctx)
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(r.Header))
	reply, err := t.next.RoundTrip(r)
	switch {
	case errors.Is(err, resilience.ErrNotSent):
		span.SetStatus(codes.Error, "not sent")
	case err != nil:
		span.SetStatus(codes.Error, "no reply")
	default:
		noteStatus(span, reply.StatusCode)
	}
	return reply, err
}

// AwaitCredentials implements resilience.Credentialed for the transport that is wrapped.
func (t transport) AwaitCredentials(ctx context.Context, patience time.Duration) {
	if next, has := t.next.(resilience.Credentialed); has {
		next.AwaitCredentials(ctx, patience)
	}
}
