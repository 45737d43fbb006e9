package production

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"safeledger/internal/testkit"
)

// collector takes spans over either of OTLP's protocols.
type collector struct {
	collect.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans []*traces.Span
	text  string // all that it was sent
}

func (c *collector) Export(_ context.Context, sent *collect.ExportTraceServiceRequest) (*collect.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += sent.String()
	for _, resource := range sent.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			c.spans = append(c.spans, scope.GetSpans()...)
		}
	}
	return &collect.ExportTraceServiceResponse{}, nil
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var sent collect.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &sent) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_, _ = c.Export(r.Context(), &sent)
}

func (c *collector) named(name string) *traces.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.IndexFunc(c.spans, func(s *traces.Span) bool { return s.GetName() == name }); at >= 0 {
		return c.spans[at]
	}
	return nil
}

func (c *collector) overGRPC(t *testing.T) (url string) {
	port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	server := grpc.NewServer()
	collect.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(port) }()
	t.Cleanup(server.Stop)
	return "http://" + port.Addr().String()
}

func TestOneTraceRunsFromTheTillThroughTheLedgerAndTheWallet(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) { followOneTrace(t, protocol) })
	}
}

func followOneTrace(t *testing.T, protocol string) {
	const traceID, tillSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	s, c := newSite(t), &collector{}
	endpoint := s.listen(c.ServeHTTP)
	if protocol == "grpc" {
		endpoint = c.overGRPC(t)
	}
	walletSaw := make(chan string, 1)
	in := s.serve(launch{
		env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol, "OTEL_BSP_SCHEDULE_DELAY=20"},
		flags: map[string]string{
			"fraud-url": s.listen(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"allow":true}`) }),
			"wallet-url": s.listen(func(w http.ResponseWriter, r *http.Request) {
				select {
				case walletSaw <- r.Header.Get("Traceparent"):
				default:
				}
				s.wallet.ServeHTTP(w, r)
			}),
		},
	})
	sale, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+in.api+"/v1/payments",
		strings.NewReader(`{"accountNo":"ACCOUNT-1","amount":100,"currency":"EUR"}`))
	sale.Header = http.Header{
		"Authorization": {"Bearer " + s.key}, "Content-Type": {"application/json"}, "Idempotency-Key": {"SALE-1"},
		"Traceparent": {"00-" + traceID + "-" + tillSpan + "-01"},
	}
	reply, err := client.Do(sale)
	testkit.Must(t, err)
	testkit.Must(t, reply.Body.Close())
	for _, path := range []string{"/v1/payments?idempotencyKey=SALE-1", "/v1/payments/ACCOUNT-1", "/ACCOUNT-1"} {
		in.do(http.MethodGet, "http://"+in.api+path, "SALE-1", "")
	}
	testkit.Await(t, "the last span", func() bool { return c.named("unknown route") != nil && c.named("POST /v1/payments") != nil })

	request := c.named("POST /v1/payments")
	testkit.Equal(t, "the request's parent", hex.EncodeToString(request.GetParentSpanId()), tillSpan)
	wantIn(t, request.String(), "payment.id", "DEBITED", "201")
	for _, name := range []string{"ledger intent", "fraud check", "wallet debit", "ledger commit"} {
		span := c.named(name)
		testkit.Equal(t, "the trace and the parent of "+name, fmt.Sprintf("%x %x", span.GetTraceId(), span.GetParentSpanId()), fmt.Sprintf("%s %x", traceID, request.GetSpanId()))
	}
	testkit.Equal(t, "the wallet's traceparent", <-walletSaw, fmt.Sprintf("00-%s-%x-01", traceID, c.named("wallet debit").GetSpanId()))
	c.mu.Lock()
	if strings.Contains(c.text, "ACCOUNT-") || strings.Contains(c.text, "SALE-") || strings.Contains(c.text, s.key) {
		t.Errorf("a span holds an account or a key: %s", c.text)
	}
	c.mu.Unlock()
}

func TestNoTroubleWithTracingStopsASale(t *testing.T) {
	s := newSite(t)
	hangs := s.listen(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that its client has gone.
		<-r.Context().Done()
	})
	for logged, env := range map[string][]string{
		"sending traces":       {"OTEL_EXPORTER_OTLP_ENDPOINT=" + hangs, "OTEL_BSP_SCHEDULE_DELAY=1", "OTEL_BSP_MAX_QUEUE_SIZE=2", "OTEL_EXPORTER_OTLP_HEADERS=HUSH"},
		"must be otlp or none": {"OTEL_TRACES_EXPORTER=zipkin"},
		"serving":              {"OTEL_EXPORTER_OTLP_ENDPOINT=" + hangs, "OTEL_SDK_DISABLED=TRUE"},
	} {
		in := s.serve(launch{env: env})
		in.awaitLog(logged)
		in.sellAll(10)
		if log := in.log(); strings.Contains(log, "HUSH") || strings.Contains(log, "sending traces") != (logged == "sending traces") {
			t.Errorf("with %v the log is: %s", env, log)
		}
	}
}
