// Package service wires one instance of the payment service. It is given its
// store, network, randomness and log, and reads time from package time alone,
// so the same code runs in production and in the simulator.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"safeledger/service/api"
	"safeledger/service/authorize"
	"safeledger/service/followup"
	"safeledger/service/ledger"
	"safeledger/service/metrics"
	"safeledger/service/outbox"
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

	config  Config
	tills   *wallet.Client
	router  *authorize.Router
	workers *followup.Workers
	relay   *outbox.Relay
}

// New validates c and builds an instance. It calls nobody but a NATS sink.
func New(c Config) (*Service, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	s := &Service{config: c, Metrics: metrics.New(c.BreakerSlowCall)}
	endpoint, err := wallet.ParseEndpoint(c.WalletURL, c.WalletHeader)
	if err != nil {
		return nil, err
	}
	s.tills = s.tillsWallet(endpoint)
	async := s.workersWallet(endpoint)
	s.router = authorize.NewRouter(c.Store, c.Instance, c.Settings, s.tills.Gates[wallet.OpHold], async.Gates[wallet.OpCapture], s.Metrics)
	s.Metrics.WatchTillsBreaker(s.TillsBreaker)
	s.Metrics.WatchRouting(s.router.Routing, s.router.Diversion)
	s.Metrics.WatchLedger(c.Store.Stats)
	fraud, fraudErr := s.neighbour("fraud", c.FraudURL, c.FraudPermits, c.FraudCall)
	notifier, notifyErr := s.neighbour("notify", c.NotifyURL, c.NotifyPermits, c.NotifyCall)
	if err := errors.Join(fraudErr, notifyErr); err != nil {
		return nil, err
	}
	s.workers = &followup.Workers{
		Settings: c.Settings, Store: c.Store, Wallet: async, Random: c.Random, Metrics: s.Metrics, Log: c.Log,
		Due: make(chan struct{}, 1), Router: s.router,
	}
	tills := &api.API{
		Settings: c.Settings, Keys: &tillkey.Ring{Store: c.Store}, Admission: s.bulkhead("tills", c.MaxInFlight), Metrics: s.Metrics, Log: c.Log,
		Authorizer: &authorize.Authorizer{
			Settings: c.Settings, Store: c.Store, Router: s.router, Wallet: s.tills, Fraud: fraud, Notifier: notifier,
			Wake: s.workers.Wake, Random: c.Random, Metrics: s.Metrics, Log: c.Log,
		},
	}
	if s.Handler, err = tills.Handler(); err != nil {
		return nil, err
	}
	sink, err := outbox.NewSink(c.OutboxURL, c.OutboxSecret, c.Transport)
	if sink != nil {
		s.relay = &outbox.Relay{Store: c.Store, Sink: sink, Instance: c.Instance, Random: c.Random, Metrics: s.Metrics, Log: c.Log}
	}
	return s, err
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
			s.relay.Sink.Close()
		}
	}
}

func (s *Service) try(ctx context.Context, doing string, job func(context.Context) error) {
	if err := job(ctx); err != nil && ctx.Err() == nil {
		s.config.Log.Warn("a background job failed and will run again", "job", doing, "error", err)
	}
}
