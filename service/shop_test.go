package service_test

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/service"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/resilience"
	"safeledger/service/settings"
	"safeledger/service/tillkey"
	"safeledger/walletsim"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const tillKey = "slk_shop"

// patient settings poll often and time nothing out, so that a loaded machine
// changes no outcome. The windows that the ledger judges keep their defaults:
// tests step its clock instead.
const patient = `server-total=20s wallet-decision-call=10s wallet-lookup-call=10s wallet-async-call=10s fraud-call=10s notify-call=10s
	breaker-slow-call=10s breaker-open=50ms breaker-open-max=50ms poll-every=25ms sweep-every=50ms reap-every=50ms
	switches-every=100ms backoff-base=10ms backoff-max=50ms`

func pairs(text string) map[string]string {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

// shop is a ledger and a wallet, for instances to be started on.
type shop struct {
	*ledgertest.Ledger
	t      *testing.T
	wallet *testWallet
	wiring settings.Wiring
}

// newShop has account A with 10,000 in EUR, unless it is given others.
func newShop(t *testing.T, accounts ...walletsim.Account) *shop {
	t.Parallel()
	return shopOn(t, ledgertest.New(t), accounts...)
}

func shopOn(t *testing.T, l *ledgertest.Ledger, accounts ...walletsim.Account) *shop {
	if len(accounts) == 0 {
		accounts = []walletsim.Account{{No: "A", Currency: "EUR", Balance: 10_000}}
	}
	s := &shop{Ledger: l, t: t, wallet: newWallet(t, accounts)}
	s.wiring.WalletURL = serve(t, s.wallet)
	if s.Int(`SELECT count(*) FROM till_key`) == 0 {
		testkit.Must(t, s.Store.IssueKey(t.Context(), ledgertest.Scope, tillkey.Hash(tillKey), "test", "test"))
	}
	return s
}

func serve(t *testing.T, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// instance is one service, and a till that talks to it.
type instance struct {
	till
	*service.Service
	store *postgres.Store
	stop  func() // ends its background work
}

// build makes an instance that serves tills and does no background work.
func (s *shop) build(flags string) *instance {
	values := pairs(patient)
	maps.Copy(values, pairs(flags))
	parsed, err := settings.Parse(values)
	testkit.Must(s.t, err)
	transport := resilience.NewSender(64, nil)
	in := &instance{store: s.Open(postgres.Config{})}
	wiring := s.wiring
	wiring.Instance = tillkey.New()
	in.Service, err = service.New(service.Config{
		Settings: parsed, Wiring: wiring, Store: in.store, WalletTransport: transport, Transport: transport,
		Random: rand.Uint64, Log: slog.New(slog.DiscardHandler),
	})
	testkit.Must(s.t, err)
	in.till = till{t: s.t, url: serve(s.t, in.Handler), key: tillKey}
	return in
}

// start is build, with the background work running.
func (s *shop) start(flags string) *instance {
	in := s.build(flags)
	ctx, cancel := context.WithCancel(context.Background())
	wait := in.Start(ctx)
	in.stop = sync.OnceFunc(func() { cancel(); wait() })
	s.t.Cleanup(in.stop)
	return in
}

func (s *shop) switches(changes string) {
	testkit.Must(s.t, s.Store.SetSwitches(s.t.Context(), pairs(changes), "test", "test"))
}

// await waits until exactly n payments meet an SQL condition.
func (s *shop) await(n int64, where string) {
	s.t.Helper()
	testkit.Await(s.t, where, func() bool { return s.Int(`SELECT count(*) FROM payment WHERE `+where) == n })
}

// events lists the types of the events published for a key.
func (s *shop) events(key string) string {
	return s.Text(`SELECT string_agg(type, ' ' ORDER BY seq) FROM outbox JOIN payment ON id = payment_id WHERE idem_key = $1`, key)
}

// together runs do n times at once.
func together(n int, do func(i int)) {
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { do(i) })
	}
	running.Wait()
}
