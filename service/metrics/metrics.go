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
	Registry   *prometheus.Registry
	Mismatches prometheus.Counter
	Relayed    prometheus.Counter
	Unrelayed  prometheus.Counter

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

// Decided counts a payment that left PENDING so long after it arrived.
func (m *Metrics) Decided(p *payment.Payment, took time.Duration) {
	m.decided.WithLabelValues(string(p.Mode), p.Answer(), string(p.Reason), strconv.FormatBool(took <= Patience)).Inc()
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
