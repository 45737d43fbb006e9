// Package external is the world of a service that the harness did not start. The harness plays the
// tills before it and the wallet behind it, and sees nothing else.
package external

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/live"
	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger"
	"safeledger/walletsim"
)

// Options say where the service is. Nothing has a default.
type Options struct {
	chaos.Terms
	TillURLs     []string // one for each instance, or one for all
	WalletListen string   // where the service looks for its wallet
}

// Service is a service under test, and the wallet's address, which is held from one run to the next.
type Service struct {
	Options
	tills  http.RoundTripper
	wallet atomic.Pointer[walletsim.Wallet] // nil between runs

	mu      sync.Mutex
	server  *http.Server // nil during an outage
	outages int
}

// Open listens as the wallet, and makes sure that the service answers and takes the key.
func Open(ctx context.Context, o Options) (*Service, error) {
	s := &Service{Options: o, tills: live.NewTillTransport()}
	s.TillURLs = nil
	for _, text := range o.TillURLs {
		base, err := url.Parse(strings.TrimSpace(text))
		if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil || base.RawQuery+base.Fragment != "" {
			return nil, errors.New("--till-url must be the part of the till API's URL before /v1, such as https://pay.staging.example, with no password or query")
		}
		s.TillURLs = append(s.TillURLs, strings.TrimRight(base.String(), "/"))
	}
	if _, port, err := net.SplitHostPort(o.WalletListen); err != nil || strings.Trim(port, "0") == "" {
		return nil, fmt.Errorf("--wallet-listen must be the host and port at which the service looks for its wallet, such as 127.0.0.1:8090, not %q", o.WalletListen)
	}
	for _, base := range s.TillURLs {
		if err := s.greet(ctx, base); err != nil {
			return nil, err
		}
	}
	if err := s.listen(ctx); err != nil {
		return nil, fmt.Errorf("--wallet-listen: %w", err)
	}
	return s, nil
}

// greet looks up a key that nobody has used, which changes nothing.
func (s *Service) greet(ctx context.Context, base string) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/v1/payments?idempotencyKey=ledgerlab-"+newTag(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.TillKey)
	reply, err := s.tills.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("the service at %s does not answer: %w", base, err)
	}
	defer reply.Body.Close()
	switch code := reply.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("the service at %s refuses the till key: %s", base, reply.Status)
	case code >= http.StatusMultipleChoices && code < http.StatusBadRequest:
		return fmt.Errorf("%s answers with a redirect, which tills do not follow; give the service's own URL", base)
	}
	return nil
}

func (s *Service) listen(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.WalletListen)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(s.serveWallet), ReadHeaderTimeout: time.Minute}
	s.server = server
	go func() { _ = server.Serve(listener) }() // It ends when the server is closed.
	return nil
}

func (s *Service) serveWallet(w http.ResponseWriter, r *http.Request) {
	if wallet := s.wallet.Load(); wallet != nil {
		wallet.ServeHTTP(w, r)
	} else {
		http.Error(w, "no scenario is running", http.StatusServiceUnavailable)
	}
}

// Close stops listening.
func (s *Service) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	server := s.server
	if s.server = nil; server == nil {
		return nil
	}
	return server.Close()
}

// newTag is a word that no earlier run has used.
func newTag() string {
	const letters = 8
	return strings.ToLower(rand.Text()[:letters])
}

// Run carries a scenario out, with accounts and keys of its own. Only one may run at a time.
func (s *Service) Run(ctx context.Context, scenario *scenarios.Scenario) (*history.History, error) {
	scenario = scenario.Clone()
	scenario.Tag, scenario.With = newTag(), nil
	scenario.Instances = max(scenario.Instances, len(s.TillURLs))
	return chaos.Run(ctx, scenario, fault.External, func(_ context.Context, setup chaos.Setup) (chaos.World, error) {
		wallet, err := walletsim.New(setup.Wallet)
		if err != nil {
			return nil, err
		}
		s.wallet.Store(wallet)
		return world{s, wallet}, nil
	})
}

// world implements chaos.External.
type world struct {
	service *Service
	wallet  *walletsim.Wallet
}

func (w world) Terms() chaos.Terms               { return w.service.Terms }
func (w world) Tills() http.RoundTripper         { return w.service.tills }
func (w world) Wallet() walletsim.Control        { return w.wallet }
func (w world) Ledger() ledger.Admin             { return nil }
func (w world) Desk() chaos.Desk                 { return nil }
func (w world) OpenBreakers(context.Context) int { return 0 }
func (w world) Inspect() []history.Reading       { return nil }

func (w world) URL(instance int) string {
	return w.service.TillURLs[(instance-1)%len(w.service.TillURLs)]
}

// Inject carries out wallet.outage, which is the only fault of this world that the runner does not.
func (w world) Inject(context.Context, int, scenarios.Fault) (heal func(context.Context) error, err error) {
	s := w.service
	s.mu.Lock()
	s.outages++
	s.mu.Unlock()
	return func(ctx context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.outages--; s.outages > 0 {
			return nil
		}
		return s.listen(ctx)
	}, s.Close()
}

func (w world) Close() error {
	w.service.wallet.Store(nil)
	w.wallet.Close()
	return nil
}
