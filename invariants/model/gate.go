package model

import (
	"maps"
	"math"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// The pools of permits, by the names that the metrics give them.
const tillsPool, workersPool = "wallet-decision", "wallet-async"

type gateName struct{ pool, operation string }

// gate holds back one kind of call: by its breaker, and after a 429.
type gate struct {
	*breaker
	forWorkers bool
	pauses     map[string]history.Time // until when, by account
	allUntil   history.Time
}

// makeGates sets up the permits and the gates. The tills' lookups have no gate.
func (m *instance) makeGates() {
	m.permits = map[string]*permits{
		tillsPool: {limit: m.DecisionPermits}, workersPool: {limit: m.AsyncPermits},
		history.CallFraud: {limit: m.FraudPermits}, history.CallNotify: {limit: m.NotifyPermits},
	}
	m.gates = map[gateName]*gate{}
	add := func(pool string, rule openingRule, operations ...string) {
		for _, operation := range operations {
			m.gates[gateName{pool, operation}] = &gate{breaker: &breaker{instance: m, openingRule: rule}, forWorkers: pool == workersPool, pauses: map[string]history.Time{}}
		}
	}
	add(tillsPool, openingRule{window: m.BreakerWindow, failedPercent: m.BreakerFailurePercent, slowPercent: m.BreakerSlowPercent, slowAfter: m.BreakerSlowCall},
		history.OpDebit, history.OpHold)
	add(workersPool, openingRule{window: m.BreakerMinCalls, failedPercent: 100, slowPercent: 100, slowAfter: math.MaxInt64, oneSuccessCloses: true},
		history.OpDebit, history.OpLookup, history.OpCredit, history.OpCapture, history.OpRelease)
}

// pause honours a 429 for up to a minute: for its account, or for all if a few others are paused already.
// Workers pause for at least a second, and tills only for more than that.
func (g *gate) pause(account string, retryAfter time.Duration) {
	if !g.forWorkers && retryAfter <= time.Second {
		return
	}
	until := g.now + min(max(retryAfter, time.Second), time.Minute)
	if paused := g.pausedAccounts(); len(paused) < fewAccounts || slices.Contains(paused, account) {
		g.pauses[account] = until
	} else {
		g.allUntil = until
	}
}

func (g *gate) pausedAccounts() []string {
	if len(g.pauses) == 0 {
		return nil
	}
	maps.DeleteFunc(g.pauses, func(_ string, until history.Time) bool { return until <= g.now })
	return slices.Collect(maps.Keys(g.pauses))
}

func (g *gate) pausedFor(account string) time.Duration {
	return max(g.allUntil, g.pauses[account]) - g.now
}

// room is what would be let through now.
type room struct {
	calls    int
	barred   []string // accounts that would be turned away
	suspects []string // accounts to try only if no other has a call to make
}

func (r room) admits(account string) bool { return r.calls > 0 && !slices.Contains(r.barred, account) }

// room is the breaker's room for some calls, less what is paused.
func (g *gate) room(wanted int) room {
	if g.now < g.allUntil {
		return room{}
	}
	r := g.breaker.room(wanted)
	r.barred = slices.Concat(r.barred, g.pausedAccounts())
	return r
}
