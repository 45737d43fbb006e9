// Package service wires one instance of the payment service. It is given its
// store, network, randomness and log, and reads time from package time alone,
// so the same code runs in production and in the simulator.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"safeledger/service/api"
	"safeledger/service/authorize"
	"safeledger/service/crew"
	"safeledger/service/followup"
	"safeledger/service/ledger"
	"safeledger/service/metrics"
	"safeledger/service/outbox"
	"safeledger/service/resilience"
	"safeledger/service/settings"
	"safeledger/service/tillkey"
	"safeledger/service/wallet"
)

// pruneEvery is the period of retention.
const pruneEvery = time.Minute

// Config is all that an instance is given.
type Config struct {
	settings.Settings
	settings.Wiring
	Store           ledger.Store
	WalletTransport http.RoundTripper
	Transport       http.RoundTripper // to the fraud service, the notifier and a webhook
	Random          func() uint64     // safe for concurrent use
	Log             *slog.Logger
}

// Service is one stateless instance.
type Service struct {
	Handler http.Handler // the till API
	Metrics *metrics.Metrics
	Breaker *resilience.Breaker

	config  Config
	router  *authorize.Router
	workers *followup.Workers
	relay   *outbox.Relay
}

// New validates c and builds an instance. It calls nobody but a NATS sink.
func New(c Config) (*Service, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	s := &Service{config: c, Metrics: metrics.New(c.BreakerSlowCall), router: authorize.NewRouter(c.Store, c.Instance, c.HoldTTL)}
	s.Breaker = resilience.NewBreaker(resilience.BreakerPolicy{
		Window: c.BreakerWindow, MinCalls: c.BreakerMinCalls, FailurePercent: c.BreakerFailurePercent, SlowPercent: c.BreakerSlowPercent,
		SlowCall: c.BreakerSlowCall, Open: c.BreakerOpen, OpenMax: c.BreakerOpenMax, Probes: c.BreakerProbes,
	}, c.Log)
	s.Metrics.WatchBreaker(s.Breaker.State)
	s.Metrics.WatchRouting(s.router.Routing)
	s.Metrics.WatchLedger(c.Store.Stats)

	decisions, err := s.wallet("wallet-decision", c.DecisionPermits, c.WalletDecisionCall, c.WalletLookupCall)
	if err != nil {
		return nil, err
	}
	async, _ := s.wallet("wallet-async", c.AsyncPermits, c.WalletAsyncCall, c.WalletAsyncCall) // the same URL again
	fraud, fraudErr := s.neighbour("fraud", c.FraudURL, c.FraudPermits, c.FraudCall)
	notifier, notifyErr := s.neighbour("notify", c.NotifyURL, c.NotifyPermits, c.NotifyCall)
	if err := errors.Join(fraudErr, notifyErr); err != nil {
		return nil, err
	}
	s.workers = &followup.Workers{
		Settings: c.Settings, Store: c.Store, Wallet: async, Random: c.Random, Metrics: s.Metrics, Log: c.Log, Due: make(chan struct{}, 1),
	}
	tills := &api.API{
		Settings: c.Settings, Keys: &tillkey.Ring{Store: c.Store}, Admission: s.bulkhead("tills", c.MaxInFlight), Metrics: s.Metrics, Log: c.Log,
		Authorizer: &authorize.Authorizer{
			Settings: c.Settings, Store: c.Store, Router: s.router, Wallet: decisions, Fraud: fraud, Notifier: notifier,
			Wake: s.workers.Wake, Random: c.Random, Metrics: s.Metrics, Log: c.Log,
		},
	}
	if s.Handler, err = tills.Handler(); err != nil {
		return nil, err
	}
	if c.OutboxURL != "" {
		s.relay = &outbox.Relay{Store: c.Store, Instance: c.Instance, Metrics: s.Metrics, Senders: crew.New()}
		s.relay.Sink, err = s.sink()
	}
	return s, err
}

func (s *Service) bulkhead(name string, permits int) resilience.Bulkhead {
	bulkhead := resilience.NewBulkhead(permits)
	s.Metrics.WatchPool(name, bulkhead.Usage)
	return bulkhead
}

func (s *Service) wallet(bulkhead string, permits int, move, look time.Duration) (*wallet.Client, error) {
	c := &s.config
	base, header, err := resilience.Endpoint("--wallet-url", c.WalletURL, c.WalletHeader)
	if err != nil {
		return nil, err
	}
	return &wallet.Client{
		Dependency: &resilience.Dependency{Transport: c.WalletTransport, Header: header, Bulkhead: s.bulkhead(bulkhead, permits), Breaker: s.Breaker},
		Base:       base, Move: move, Look: look, HoldTTL: c.HoldTTL, Metrics: s.Metrics, Log: c.Log,
	}, nil
}

func (s *Service) neighbour(name, address string, permits int, limit time.Duration) (n *authorize.Neighbour, err error) {
	if address != "" {
		n = &authorize.Neighbour{Limit: limit, Dependency: &resilience.Dependency{Transport: s.config.Transport, Bulkhead: s.bulkhead(name, permits)}}
		n.URL, n.Dependency.Header, err = resilience.Endpoint("--"+name+"-url", address, nil)
	}
	return n, err
}

func (s *Service) sink() (outbox.Sink, error) {
	c := &s.config
	if target, err := url.Parse(c.OutboxURL); err == nil && (target.Scheme == "nats" || target.Scheme == "tls") && target.Host != "" {
		return outbox.NewJetStream(target)
	}
	target, header, err := resilience.Endpoint("--outbox-url", c.OutboxURL, nil)
	if err != nil {
		return nil, fmt.Errorf("%w, or nats://HOST:PORT/SUBJECT", err)
	}
	return outbox.NewWebhook(c.Transport, target, header, c.OutboxSecret)
}

// Start reads the switches once, so that the first payment is routed by them,
// and starts the background work. That runs until ctx ends; wait returns when
// the items then in hand are finished.
func (s *Service) Start(ctx context.Context) (wait func()) {
	c := &s.config
	s.try(ctx, "reading the switches", s.router.Refresh)
	var running sync.WaitGroup
	every := func(period time.Duration, doing string, job func(context.Context) error) {
		// A random phase keeps instances that start together from polling together.
		timer := time.NewTimer(time.Duration(c.Random() % uint64(period)))
		running.Go(func() {
			defer timer.Stop()
			for {
				select {
				case <-timer.C:
				case <-ctx.Done():
				}
				if ctx.Err() != nil {
					return
				}
				s.try(ctx, doing, job)
				timer.Reset(period)
			}
		})
	}
	every(c.SwitchesEvery, "reading the switches", s.router.Refresh)
	every(c.SweepEvery, "sweeping", s.workers.Sweep)
	every(min(c.ReviveEvery, c.SweepEvery), "reconciling", s.workers.Reconcile)
	every(c.ReapEvery, "reaping holds", s.workers.Reap)
	every(pruneEvery, "pruning", s.workers.Prune)
	if s.relay != nil {
		every(c.PollEvery, "relaying events", s.relay.Flush)
	}
	running.Go(func() { s.workers.Run(ctx) })
	return func() {
		running.Wait()
		if s.relay != nil {
			s.relay.Senders.Wait()
			s.relay.Sink.Close()
		}
	}
}

func (s *Service) try(ctx context.Context, doing string, job func(context.Context) error) {
	if err := job(ctx); err != nil && ctx.Err() == nil {
		s.config.Log.Warn("a background job failed and will run again", "job", doing, "error", err)
	}
}
