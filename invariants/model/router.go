package model

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// router is what an instance knows of a new hold's chance of being captured in time.
type router struct {
	switches history.Sync // the latest reading
	deciding int          // sales on their way to a hold
	added    int          // holds that it has placed since the reading, less those that it has captured
	captured int          // since the reading
	rate     float64      // of its captures, a second

	holdLife   time.Duration // the shortest that the wallet has lately granted
	holdLifeAt history.Time
}

// readSwitches also averages the rate of captures, over about 5 s.
func (a *actor) readSwitches() {
	read, r := expect(a, a.Syncs, history.CallSync, ""), &a.router
	require(a, "", "the gauge of the tills' breakers", gauge{read.BreakerState, read.BreakerFor}, a.tillsBreaker())
	added, captured := r.added, r.captured
	a.sleepUntil(read.To)
	if read.Outcome != "" {
		a.logs(levelWarn, "")
		return
	}
	if seconds := (read.From - r.switches.From).Seconds(); seconds > 0 {
		r.rate += (1 - math.Exp(-seconds/5)) * (float64(captured)/seconds - r.rate)
	}
	r.switches, r.added, r.captured = *read, max(0, r.added-added), r.captured-captured
}

// tillsBreaker is the worse of the tills' two.
func (m *instance) tillsBreaker() gauge {
	both := []gauge{m.gates[gateName{tillsPool, history.OpDebit}].gauge(), m.gates[gateName{tillsPool, history.OpHold}].gauge()}
	return slices.MaxFunc(both, func(a, b gauge) int { return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.For, b.For)) })
}

// Cohort is the percentage above which an account is on holds.
func Cohort(account string) int { return int(crc32.ChecksumIEEE([]byte(account)) % 100) }

// route is a new sale's mode.
func (m *instance) route(account string) string {
	if Cohort(account) >= m.router.switches.HoldPercent {
		return directDebit
	}
	if why := m.diversion(account); why != "" {
		m.count("holds_diverted_total", "reason="+why)
		return directDebit
	}
	m.router.deciding++
	return onHold
}

// diversion says why a sale of the cohort goes to direct debit now, if it does.
func (m *instance) diversion(account string) string {
	const staleAfter, manyStuck, leastRounds, mostWaiting = 5 * time.Second, 10, 4, 50_000
	r, read := &m.router, &m.router.switches
	quarterLife := r.holdLife.Seconds() / 4
	tooSlow := read.Waiting > m.AsyncPermits && float64(read.Waiting) > r.rate*quarterLife
	safeBacklog := int(min(max(leastRounds, quarterLife/m.AsyncCall.Seconds())*float64(m.AsyncPermits), mostWaiting))
	switch {
	case read.KillSwitch:
		return "kill-switch"
	case m.now-read.From > staleAfter:
		return "stale-switches"
	case !m.gates[gateName{tillsPool, history.OpHold}].room(1).admits(account):
		return "holds-failing"
	case !m.gates[gateName{workersPool, history.OpCapture}].breaker.room(1).admits(account),
		len(read.Stuck) >= manyStuck, slices.Contains(read.Stuck, account):
		return "captures-failing"
	case tooSlow || read.Waiting+r.deciding+r.added >= safeBacklog:
		return "capture-backlog"
	}
	return ""
}

func (r *router) decided(placed bool) {
	if r.deciding--; placed {
		r.added++
	}
}

// noteHoldLife believes a longer life only when the last short one is over a minute old.
func (m *instance) noteHoldLife(life time.Duration) {
	if r := &m.router; life <= r.holdLife || r.holdLifeAt == 0 || m.now-r.holdLifeAt > time.Minute {
		r.holdLife, r.holdLifeAt = min(life, m.HoldTTL), m.now
	}
}
