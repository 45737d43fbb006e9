package model

import (
	"maps"
	"slices"
	"strings"
	"time"

	"safeledger/invariants/history"
)

const levelInfo, levelWarn, levelError = "INFO", "WARN", "ERROR"

// outputs is what the model has logged and counted. It does not fix a line's words.
type outputs struct {
	log    map[logKey]int
	counts map[string]int // by a metric's name and labels
}

type logKey struct {
	at               history.Time
	level, paymentID string
}

func (m *instance) logs(level, paymentID string) { m.said.log[logKey{m.now, level, paymentID}]++ }

// count takes the labels in the order of their names.
func (m *instance) count(metric string, labels ...string) { m.said.counts[series(metric, labels)]++ }

func (m *instance) countDecision(reason string) { m.count(decisions, "reason="+reason) }

// decisions is compared by its label reason alone.
const decisions = "payments_decided_total"

func series(metric string, labels []string) string { return metric + " " + strings.Join(labels, " ") }

// checkLog requires each line of the model, and allows no other warning or error.
func (m *instance) checkLog() {
	for _, at := range m.Doubts {
		m.said.log[logKey{at, levelWarn, ""}]++
	}
	for _, line := range m.Log {
		key := logKey{line.At, line.Level, line.PaymentID}
		if m.said.log[key]--; m.said.log[key] < 0 && line.Level != levelInfo {
			m.noteDeparture(line.At, line.PaymentID, "the log has %s %q, and nothing of the kind happened", line.Level, line.Message)
		}
	}
	var lacking []logKey
	for key, count := range m.said.log {
		if count > 0 && key.at < m.Until {
			lacking = append(lacking, key)
		}
	}
	slices.SortFunc(lacking, func(a, b logKey) int { return strings.Compare(a.level+a.paymentID, b.level+b.paymentID) })
	for _, key := range lacking {
		m.noteDeparture(key.at, key.paymentID, "the log lacks a line of level %s", key.level)
	}
}

// modelled lists the metrics that the model works out.
var modelled = []string{
	"wallet_calls_total", "wallet_mismatches_total", "wallet_invalid_requests_total", "wallet_rate_limited_total",
	"wallet_short_holds_total", "wallet_forgotten_total", "holds_diverted_total", "outbox_publishes_total", "holds_paused",
	decisions, "wallet_call_seconds", "ledger_call_seconds", "call_breaker_state",
}

// callers has the label by which the metrics tell the breakers of two pools apart.
var callers = map[string]string{tillsPool: "tills", workersPool: "workers"}

// checkMetrics compares the readings at the run's end with the model's, unless the process was at work while they were taken.
func (m *instance) checkMetrics(readings []history.Reading) {
	const readingTime = 20 * time.Millisecond
	read, wasRead := map[string]int{}, false
	for _, r := range readings {
		wasRead = wasRead || r.Instance == m.Instance
		if r.Instance == m.Instance && slices.Contains(modelled, r.Name) {
			if r.Name == decisions {
				r.Labels = slices.DeleteFunc(slices.Clone(r.Labels), func(label string) bool { return !strings.HasPrefix(label, "reason=") })
			}
			read[series(r.Name, r.Labels)] += int(r.Value)
		}
	}
	began := m.Until - readingTime
	if !wasRead || anyEndsAfter(m.Requests, began) || anyEndsAfter(m.Claims, began) || anyEndsAfter(m.Writes, began) || anyEndsAfter(m.Syncs, began) {
		return
	}
	m.now = began
	why := m.diversion("")
	if m.now = m.Until; why != m.diversion("") {
		return
	} else if why != "" && m.router.switches.HoldPercent > 0 {
		m.count("holds_paused", "reason="+why)
	}
	for name, g := range m.gates {
		if g.open && began < g.restEnds && g.restEnds <= m.Until { // It became half-open while it was read.
			return
		}
		m.said.counts[series("call_breaker_state", []string{"caller=" + callers[name.pool], "operation=" + name.operation})] = g.gauge().State
	}
	for _, name := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(read)), maps.Keys(m.said.counts)))) {
		if read[name] != m.said.counts[name] {
			m.noteDeparture(m.Until, "", "the metric %s is %d, and by its calls it is %d", name, read[name], m.said.counts[name])
		}
	}
}
