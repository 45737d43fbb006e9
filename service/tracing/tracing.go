// Package tracing sends OpenTelemetry traces of tills' requests. It wraps an instance's handler, store
// and transports from outside, so an instance that does not trace pays nothing for it.
//
// A span holds only what this package names: never a URL, a body or an error's text, since any of
// those can have an account number or a key in it.
package tracing

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// flushLimit is how long a stopping instance waits for the collector.
const flushLimit = 2 * time.Second

// Tracer makes spans, and sends them in the background. Those that the collector does not take are dropped.
type Tracer struct {
	provider *sdk.TracerProvider
	spans    trace.Tracer
}

// FromEnvironment is nil unless the standard OTEL_ variables ask for traces. A platform may set those
// for all its programs, so values that cannot be used are a warning, and do not keep the service from starting.
func FromEnvironment(ctx context.Context, instance string, log *slog.Logger) *Tracer {
	hasEndpoint := setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")+setting("OTEL_EXPORTER_OTLP_ENDPOINT") != ""
	if kind := setting("OTEL_TRACES_EXPORTER"); setting("OTEL_SDK_DISABLED") == "true" || kind == "none" || kind == "" && !hasEndpoint {
		return nil
	}
	// By default the library writes to standard error, which can block, and repeats the headers that it cannot read.
	otel.SetLogger(logr.Discard())
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing has a problem; sales are not affected", "error", err) }))
	exporter, err := newExporter(ctx)
	if err != nil {
		log.Warn("no traces are sent", "error", err)
		return nil
	}
	about, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "safeledger"), attribute.String("service.instance.id", instance)), resource.WithFromEnv())
	if err != nil { // The attributes that could be read are kept.
		otel.Handle(err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(about))
	log.Info("sending traces")
	return &Tracer{provider, provider.Tracer("safeledger")}
}

func setting(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }

func newExporter(ctx context.Context) (sdk.SpanExporter, error) {
	if kind := cmp.Or(setting("OTEL_TRACES_EXPORTER"), "otlp"); kind != "otlp" {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; it must be otlp or none", kind)
	}
	switch protocol := cmp.Or(setting("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), setting("OTEL_EXPORTER_OTLP_PROTOCOL"), "http/protobuf"); protocol {
	case "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("the OTLP protocol is %q; it must be http/protobuf or grpc", protocol)
	}
}

// Close sends the spans that are left, if the collector takes them soon.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

// inRequest reports whether ctx belongs to a till's request. Polls and follow-up work are not traced.
func inRequest(ctx context.Context) bool { return trace.SpanContextFromContext(ctx).IsValid() }
