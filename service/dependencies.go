package service

import (
	"math"
	"time"

	"safeledger/service/authorize"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

func (s *Service) bulkhead(name string, permits int) *resilience.Bulkhead {
	bulkhead := resilience.NewBulkhead(permits)
	s.Metrics.WatchPool(name, bulkhead.Usage)
	return bulkhead
}

// tillsWallet is the client for calls that a till waits for. Its lookups have no
// breaker: each follows a debit or hold that one has admitted.
func (s *Service) tillsWallet(endpoint resilience.Endpoint) *wallet.Client {
	c := &s.config
	client := s.walletClient(endpoint, s.bulkhead("wallet-decision", c.DecisionPermits), c.WalletDecisionCall, c.WalletLookupCall)
	for _, operation := range []string{wallet.OpDebit, wallet.OpHold} {
		client.Gates[operation] = &resilience.Gate{Breaker: s.breaker("tills", operation, resilience.BreakerPolicy{
			Window: c.BreakerWindow, MinCalls: c.BreakerMinCalls, FailurePercent: c.BreakerFailurePercent, SlowPercent: c.BreakerSlowPercent,
			SlowCall: c.BreakerSlowCall, Open: c.BreakerOpen, OpenMax: c.BreakerOpenMax, Probes: c.BreakerProbes,
		})}
	}
	return client
}

// workersWallet is the client for follow-up work. A slow or unreliable call still
// moves money that is owed, so these breakers open only while every call fails.
func (s *Service) workersWallet(endpoint resilience.Endpoint) *wallet.Client {
	c := &s.config
	client := s.walletClient(endpoint, s.bulkhead("wallet-async", c.AsyncPermits), c.WalletAsyncCall, c.WalletAsyncCall)
	for _, operation := range []string{wallet.OpCapture, wallet.OpRelease, wallet.OpCredit, wallet.OpLookup, wallet.OpDebit} {
		client.Gates[operation] = &resilience.Gate{Background: true, Breaker: s.breaker("workers", operation, resilience.BreakerPolicy{
			Window: c.BreakerMinCalls, MinCalls: c.BreakerMinCalls, FailurePercent: 100, SlowPercent: 100,
			SlowCall: math.MaxInt64, Open: c.BreakerOpen, OpenMax: c.BreakerOpenMax, Probes: c.BreakerProbes, OneSuccessCloses: true,
		})}
	}
	return client
}

func (s *Service) walletClient(endpoint resilience.Endpoint, bulkhead *resilience.Bulkhead, move, look time.Duration) *wallet.Client {
	return &wallet.Client{
		Dependency: &resilience.Dependency{Endpoint: endpoint, Transport: s.config.WalletTransport, Bulkhead: bulkhead},
		Gates:      map[string]*resilience.Gate{}, Move: move, Look: look, HoldTTL: s.config.HoldTTL, Metrics: s.Metrics, Log: s.config.Log,
	}
}

func (s *Service) breaker(caller, operation string, policy resilience.BreakerPolicy) *resilience.Breaker {
	breaker := resilience.NewBreaker(policy, s.config.Log.With("caller", caller, "operation", operation))
	s.Metrics.WatchBreaker(caller, operation, breaker)
	return breaker
}

// TillsBreaker is the state of the worse of the tills' two breakers, and how long it has not been closed.
func (s *Service) TillsBreaker() (worst resilience.BreakerState, longest time.Duration) {
	for _, gate := range s.tills.Gates {
		if state, since := gate.State(); state > worst || state == worst && since > longest {
			worst, longest = state, since
		}
	}
	return worst, longest
}

// neighbour is nil if it has no address.
func (s *Service) neighbour(name, address string, permits int, limit time.Duration) (*authorize.Neighbour, error) {
	if address == "" {
		return nil, nil
	}
	endpoint, err := resilience.ParseEndpoint("--"+name+"-url", address, nil)
	dependency := &resilience.Dependency{Endpoint: endpoint, Transport: s.config.Transport, Bulkhead: s.bulkhead(name, permits)}
	return &authorize.Neighbour{Dependency: dependency, Limit: limit, Log: s.config.Log}, err
}
