// Package metrics is what the service tells Prometheus. Every label has a
// small, fixed set of values: none holds an account, a key or a scope.
package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"safeledger/service/payment"
)

// Patience is how long a till waits: the deadline of the SLI.
const Patience = 3 * time.Second

var seconds = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, .8, 1.5, 2.4, 3}

// Metrics is one instance's registry and what it counts as things happen.
type Metrics struct {
	Registry                     *prometheus.Registry
	InvalidRequests, RateLimited *prometheus.CounterVec // by operation
	Diverted                     *prometheus.CounterVec // by reason
	Forgotten, ShortHolds        prometheus.Counter
	Mismatches                   prometheus.Counter
	Relayed                      prometheus.Counter
	Unrelayed                    prometheus.Counter

	make                     promauto.Factory
	slowCall                 time.Duration
	decided, problems        *prometheus.CounterVec
	walletCalls, walletSlow  *prometheus.CounterVec
	decisionTime, walletTime *prometheus.HistogramVec
	ledgerTime               *prometheus.HistogramVec
}

// New registers the counters. A wallet call is slow past slowCall.
func New(slowCall time.Duration) *Metrics {
	registry := prometheus.NewRegistry()
	m := &Metrics{Registry: registry, make: promauto.With(registry), slowCall: slowCall}
	m.decided = m.counter("payments_decided_total", "Payments that this instance decided.", "mode", "status", "reason", "within_deadline")
	m.problems = m.counter("till_problems_total", "Till requests answered with a problem.", "code")
	m.walletCalls = m.counter("wallet_calls_total", "Wallet calls, those never sent included.", "operation", "outcome")
	m.walletSlow = m.counter("wallet_slow_calls_total", "Wallet calls slower than --breaker-slow-call.", "operation")
	m.Mismatches = m.counter("wallet_mismatches_total", "Wallet replies that showed another movement under our reference.").WithLabelValues()
	m.Forgotten = m.counter("wallet_forgotten_total", "Lookups that denied a movement which the wallet had confirmed.").WithLabelValues()
	m.ShortHolds = m.counter("wallet_short_holds_total", "Holds that the wallet granted less time than --hold-ttl.").WithLabelValues()
	m.InvalidRequests = m.counter("wallet_invalid_requests_total", "Requests that the wallet called invalid.", "operation")
	m.RateLimited = m.counter("wallet_rate_limited_total", "Calls that got a 429, or that an earlier 429 held back.", "operation")
	m.Diverted = m.counter("holds_diverted_total", "Sales of the cohort that went to direct debit.", "reason")
	relayed := m.counter("outbox_publishes_total", "Attempts to publish an event.", "result")
	m.Relayed, m.Unrelayed = relayed.WithLabelValues("delivered"), relayed.WithLabelValues("failed")
	m.decisionTime = m.histogram("decision_seconds", "From a payment's arrival to its committed decision.", "mode")
	m.walletTime = m.histogram("wallet_call_seconds", "Duration of wallet calls that were sent.", "operation")
	m.ledgerTime = m.histogram("ledger_call_seconds", "Duration of the queue's ledger calls.", "op")
	return m
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return m.make.NewCounterVec(prometheus.CounterOpts{Namespace: "safeledger", Name: name, Help: help}, labels)
}

func (m *Metrics) histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	return m.make.NewHistogramVec(prometheus.HistogramOpts{Namespace: "safeledger", Name: name, Help: help, Buckets: seconds}, labels)
}

// StartAtZero creates every series that a counter can have. Prometheus sees no
// rise in a series that first appears above zero, so an alert would miss it.
func (m *Metrics) StartAtZero(operations, outcomes, problemCodes []string) {
	for _, mode := range []payment.Mode{payment.DirectDebit, payment.HoldCapture, payment.StandIn} {
		m.decisionTime.WithLabelValues(string(mode))
		for _, reason := range append([]payment.Reason{""}, payment.Reasons...) {
			if p := (payment.Payment{Mode: mode, Reason: reason}); mode != payment.StandIn || reason == "" {
				m.decisions(&p, true)
				m.decisions(&p, false)
			}
		}
	}
	for _, operation := range operations {
		for _, outcome := range outcomes {
			m.walletCalls.WithLabelValues(operation, outcome)
		}
		m.walletTime.WithLabelValues(operation)
		for _, counter := range []*prometheus.CounterVec{m.walletSlow, m.InvalidRequests, m.RateLimited} {
			counter.WithLabelValues(operation)
		}
	}
	for _, code := range problemCodes {
		m.problems.WithLabelValues(code)
	}
	for _, why := range payment.Diversions {
		m.Diverted.WithLabelValues(string(why))
	}
}

func (m *Metrics) decisions(p *payment.Payment, inTime bool) prometheus.Counter {
	return m.decided.WithLabelValues(string(p.Mode), p.Answer(), string(p.Reason), strconv.FormatBool(inTime))
}

// Decided counts a payment that left PENDING so long after it arrived.
func (m *Metrics) Decided(p *payment.Payment, took time.Duration) {
	m.decisions(p, took <= Patience).Inc()
	m.decisionTime.WithLabelValues(string(p.Mode)).Observe(took.Seconds())
}

// Problem counts an error answer.
func (m *Metrics) Problem(code string) { m.problems.WithLabelValues(code).Inc() }

// WalletCall counts one call.
func (m *Metrics) WalletCall(operation, outcome string, took time.Duration, sent bool) {
	m.walletCalls.WithLabelValues(operation, outcome).Inc()
	if sent {
		m.walletTime.WithLabelValues(operation).Observe(took.Seconds())
	}
	if took > m.slowCall {
		m.walletSlow.WithLabelValues(operation).Inc()
	}
}

// LedgerCall times one call.
func (m *Metrics) LedgerCall(op string, took time.Duration) {
	m.ledgerTime.WithLabelValues(op).Observe(took.Seconds())
}
