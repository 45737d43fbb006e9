package live_test

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/chaos"
	"safeledger/chaos/docker"
	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/scenarios"
	"safeledger/service/ledger"
	"safeledger/service/tillkey"
	"safeledger/walletsim"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "8")
	testkit.Main(m)
}

func processes(t *testing.T, o live.Options) chaos.Builder {
	t.Helper()
	if _, err := scratchdb.Binaries(t.Context()); err != nil {
		testkit.PostgresImage(t)
	}
	if o.PgBouncer {
		testkit.Need(t, "pgbouncer")
	}
	o.ServiceBin, o.WalletBin = testkit.Binaries(t)
	return live.Builder(o)
}

func containers(t *testing.T) chaos.Builder {
	t.Helper()
	if runtime.GOOS != "linux" {
		testkit.Missing(t, errors.New("the docker world needs Linux"))
	}
	o := docker.Options{PostgresImage: testkit.PostgresImage(t)}
	o.ServiceBin, o.WalletBin = testkit.Binaries(t)
	return docker.Builder(o)
}

// fixture is a world of two instances that a test drives by hand.
type fixture struct {
	*live.World
	t   *testing.T
	key string
}

func setup(key string, faults ...scenarios.Fault) chaos.Setup {
	return chaos.Setup{
		Scenario:   &scenarios.Scenario{Instances: 2, Faults: faults, Service: map[string]string{"breaker-min-calls": "3", "breaker-open": "500ms"}},
		Wallet:     walletsim.Config{Accounts: []walletsim.Account{{No: "A1", Currency: "EUR", Balance: 1_000_000}}},
		Neighbours: http.NotFoundHandler(),
		Prepare: func(ctx context.Context, admin ledger.Admin) error {
			return admin.IssueKey(ctx, "test", tillkey.Hash(key), "test", "test")
		},
	}
}

func newFixture(t *testing.T, build chaos.Builder, faults ...scenarios.Fault) *fixture {
	t.Helper()
	key := tillkey.New()
	w, err := build(t.Context(), setup(key, faults...))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	return &fixture{w.(*live.World), t, key}
}

func (b *fixture) inject(f scenarios.Fault) (heal func()) {
	b.t.Helper()
	end, err := b.Inject(b.t.Context(), 0, f)
	testkit.Must(b.t, err)
	return func() { b.t.Helper(); testkit.Must(b.t, end(b.t.Context())) }
}

// pay gives the answer to a new payment, or else the error, as text.
func (b *fixture) pay(instance int, timeout time.Duration) string {
	ctx, cancel := context.WithTimeout(b.t.Context(), timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.URL(instance)+"/v1/payments", strings.NewReader(`{"accountNo":"A1","amount":1,"currency":"EUR"}`))
	testkit.Must(b.t, err)
	req.Header = http.Header{"Authorization": {"Bearer " + b.key}, "Idempotency-Key": {rand.Text()}, "Content-Type": {"application/json"}}
	resp, err := b.Tills().RoundTrip(req)
	if err != nil {
		return "no answer: " + err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body))
}

func (b *fixture) eventually(what string, probe func() string, want string) {
	b.t.Helper()
	testkit.Must(b.t, process.Await(b.t.Context(), nil, func(context.Context) error {
		if got := probe(); !strings.Contains(got, want) {
			return fmt.Errorf("%s: got %s, want %s", what, got, want)
		}
		return nil
	}))
}

// answers pays until an answer holds want: a loaded machine may time any one payment out.
func (b *fixture) answers(instance int, want string) {
	b.t.Helper()
	b.eventually(fmt.Sprint("instance ", instance), func() string { return b.pay(instance, 5*time.Second) }, want)
}

func (b *fixture) silent(instance int) {
	b.t.Helper()
	if got := b.pay(instance, 300*time.Millisecond); !strings.HasPrefix(got, "no answer") {
		b.t.Fatalf("instance %d answered %s", instance, got)
	}
}

func (b *fixture) ask(sql string) (answer string) {
	conn, err := pgx.Connect(b.t.Context(), b.DatabaseURL())
	if err == nil {
		defer conn.Close(b.t.Context())
		err = conn.QueryRow(b.t.Context(), "SELECT ("+sql+")::text").Scan(&answer)
	}
	if err != nil {
		return "failed: " + err.Error()
	}
	return answer
}
