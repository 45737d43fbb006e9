// Package generate draws whole scenarios with rapid, in three styles. A race is short, with few accounts so that
// sales collide, and timings near the settle window, the lease and the deadline. A busy run has those settings and
// more traffic. A sustained run has the shipped settings, steady traffic over many accounts, and faults that are partial and last.
package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"safeledger/scenarios"
)

const (
	// One scenario in sustainedEvery is a sustained run. That takes about as long as all the races between.
	sustainedEvery = 40
	// One in busyEvery is a busy run.
	busyEvery = 7
	// A sustained run has about sustainedSales sales, and a large one largeSales.
	sustainedSales, largeSales = 400, 4000
)

// Scenario is the scenario that a seed stands for, in this release.
func Scenario(seed uint64) (*scenarios.Scenario, error) {
	if seed%sustainedEvery == 0 {
		return example(sustained, seed)
	}
	return Short(seed)
}

// Short is a race or a busy run.
func Short(seed uint64) (*scenarios.Scenario, error) {
	if seed%busyEvery == 0 {
		return example(busy, seed)
	}
	return example(races, seed)
}

// Large is a sustained run with ten times the usual number of sales.
func Large(seed uint64) (*scenarios.Scenario, error) { return example(large, seed) }

func example(style *rapid.Generator[*scenarios.Scenario], seed uint64) (*scenarios.Scenario, error) {
	s := style.Example(int(seed))
	s.Name, s.Seed = fmt.Sprintf("generated-%d", seed), max(seed, 1)
	return s, s.Complete()
}

var (
	sustained = style(func(d *draft) { d.drawSustained(sustainedSales) })
	large     = style(func(d *draft) { d.drawSustained(largeSales) })
	busy      = style((*draft).drawBusy)
	races     = style(func(d *draft) {
		d.drawSettings()
		d.drawSurroundings()
		d.drawMode()
		d.drawSales()
		switch {
		case d.chance(2):
			d.drawForgetfulWallet()
		case d.standIn && d.chance(7):
			d.drawDefaulter()
		case d.Tills.Scopes > 1 && d.chance(2):
			d.drawGreedyScope()
		default:
			d.drawFaults()
		}
	})
)

func style(draw func(*draft)) *rapid.Generator[*scenarios.Scenario] {
	return rapid.Custom(func(t *rapid.T) *scenarios.Scenario {
		d := &draft{t: t, Scenario: &scenarios.Scenario{Service: map[string]string{}, Switches: map[string]string{}}}
		draw(d)
		return d.Scenario
	})
}

// draft is a scenario being drawn.
type draft struct {
	*scenarios.Scenario
	t *rapid.T

	settle, stale, lease, ttl time.Duration   // the flags settle-window, stale-after, claim-lease and hold-ttl
	holds, standIn            bool            // whether each is switched on
	bursts                    []time.Duration // moments at which sales and faults gather
	mixed                     uint64          // a hash of all draws so far
}

var anyUint64 = rapid.Uint64()

// intN draws evenly from 0 to n-1. rapid's own draws lean heavily toward small values, which would
// make the later choices of every list rare, so each draw is hashed together with all that came
// before.
func (d *draft) intN(n int) int {
	d.mixed = (d.mixed ^ d.mixed>>29 + anyUint64.Draw(d.t, "") + 1) * 0xbf58476d1ce4e5b9
	return int(d.mixed >> 33 % uint64(n))
}

func (d *draft) chance(percent int) bool { return d.intN(100) < percent }

func pick[T any](d *draft, choices ...T) T { return choices[d.intN(len(choices))] }

// millis draws a whole number of milliseconds from 0 to upTo.
func (d *draft) millis(upTo time.Duration) time.Duration {
	return time.Duration(d.intN(int(upTo/time.Millisecond)+1)) * time.Millisecond
}

const ms, sec = time.Millisecond, time.Second

// requestBudget is the time that the service allows itself for a till's request by default.
const requestBudget = 2400 * ms

// shortTTL is the lifetime of a hold if that is short enough to wait for, and otherwise zero.
func (d *draft) shortTTL() time.Duration { return d.ttl % time.Hour }

// criticalDuration draws a duration close to one at which the service's behaviour changes, such as a
// timeout or the settle window.
func (d *draft) criticalDuration() time.Duration {
	edge := pick(d, 5*ms, 300*ms, 450*ms, 800*ms, 1100*ms, requestBudget, 3*sec, d.settle/2, d.settle, d.settle, d.settle+requestBudget,
		d.settle+5*sec, d.stale+requestBudget, d.stale+4*sec, d.lease, d.lease+d.settle+5*sec)
	return max(ms, edge+pick(d, -200*ms, -20*ms, -ms, 0, ms, 20*ms, 200*ms))
}

func (d *draft) drawSettings() {
	set := func(name string, value any) { d.Service[name] = fmt.Sprint(value) }
	d.settle, d.stale, d.lease = pick(d, 2*sec, 5*sec, 10*sec), pick(d, 200*ms, sec, 3*sec), pick(d, 2500*ms, 4*sec, 8*sec)
	d.ttl = pick(d, 40*sec, 40*sec, time.Hour)
	set("settle-window", d.settle)
	set("stale-after", d.stale)
	set("claim-lease", d.lease)
	set("hold-ttl", d.ttl)
	set("sweep-every", pick(d, sec, 2*sec))
	set("reap-every", "5s")
	set("backoff-max", pick(d, sec, 4*sec))
	set("max-attempts", pick(d, 2, 4))
	set("revive-every", pick(d, 3*sec, 8*sec))
	set("breaker-min-calls", pick(d, 2, 4, 20))
	set("breaker-probes", pick(d, 1, 2, 5))
	set("breaker-open", pick(d, sec, 2*sec))
	set("breaker-open-max", pick(d, 2*sec, 6*sec))
	// The last audit outlasts any chain of delays drawn here. Money that lands after it is lost for good.
	set("audit-after", pick(d, "2s,", "6s,")+"15s,40s,90s,10m")
	if d.chance(25) {
		set("decision-permits", pick(d, 1, 2))
	}
	if d.chance(25) {
		set("async-permits", pick(d, 1, 2))
	}
	d.Instances = pick(d, 1, 2, 2, 3)
	if d.chance(10) {
		set(pick(d, "max-in-flight", "claim-batch"), pick(d, 1, 2))
	}
	if d.chance(10) {
		set("retry-after", "2s")
		set("standin-known-for", pick(d, "4s", "720h"))
	}
}

// drawMode draws whether the service uses holds and stand-in, and their switches.
func (d *draft) drawMode() {
	d.holds = d.chance(45)
	if d.holds {
		d.Switches["rollout.hold-capture-percent"] = pick(d, "50", "100", "100", "100")
	}
	d.standIn = d.chance(40)
	if d.standIn {
		d.Switches["standin.enabled"], d.Switches["standin.currency"] = "true", "EUR"
		d.Switches["standin.floor"] = pick(d, "500", "1000", "2500")
		d.Switches["standin.account-cap"] = pick(d, "1500", "9000")
		d.Switches["standin.account-count"] = pick(d, "1", "3", "9")
		d.Switches["standin.global-cap"] = pick(d, "2000", "4000", "20000")
	}
}

func (d *draft) drawSales() {
	d.Duration = pick(d, 5*sec, 10*sec, 20*sec)
	d.Accounts = scenarios.Accounts{Count: pick(d, 1, 1, 2, 2, 3, 3, 6), Balance: pick[int64](d, 1500, 4000, 10_000, 100_000, scenarios.MaxAmount), Currency: "EUR"}
	d.Traffic.Amount = scenarios.Range{Min: 100, Max: 2000}
	if d.chance(25) {
		d.Legacy = scenarios.Legacy{Rate: pick(d, 0.2, 1), TopUps: pick(d, 0, 0.3)}
	}
	for range 1 + d.intN(4) {
		d.bursts = append(d.bursts, sec+d.millis(d.Duration-2*sec))
	}
	reversalPercent, impatientPercent := pick(d, 0, 25, 60), pick(d, 0, 0, 0, 20, 80)
	for i := range 1 + d.intN(pick(d, 3, 8, 16)) {
		sale := scenarios.Sale{
			At: d.moment(), Account: 1 + d.intN(d.Accounts.Count), Amount: pick[int64](d, 100, 500, 513, 1000, 1000, 2000),
			Instance: 1 + d.intN(d.Instances), Double: d.chance(12), Scope: 1 + d.intN(d.Tills.Scopes), UnknownAccount: d.chance(3),
		}
		if d.Accounts.Balance == scenarios.MaxAmount && d.chance(50) {
			sale.Amount = pick[int64](d, 1<<31, 1<<32+100, scenarios.MaxAmount)
		}
		if d.chance(3) {
			sale.Currency = pick(d, "EUR", "GBP")
		}
		if d.standIn && i < d.Accounts.Count { // stand-in is only for accounts that the wallet has approved
			sale.At, sale.Account = d.millis(200*ms), i+1
		}
		if d.chance(reversalPercent) {
			sale.Reverse = pick(d, -min(sale.At, 50*ms), -min(sale.At, ms), ms+d.millis(12*ms), ms+d.millis(12*ms), d.criticalDuration(), d.criticalDuration(), d.shortTTL()+8*sec)
		}
		if d.chance(impatientPercent) {
			sale.Deadline = pick(d, 50*ms, 105*ms, 150*ms, 300*ms, sec)
		}
		d.Sales = append(d.Sales, sale)
	}
	slices.SortStableFunc(d.Sales, func(a, b scenarios.Sale) int { return cmp.Compare(a.At, b.At) })
}

// moment draws a time in the traffic, usually in or just after a burst.
func (d *draft) moment() time.Duration {
	if d.chance(25) {
		return d.millis(d.Duration)
	}
	return pick(d, d.bursts...) + d.millis(pick(d, 2*ms, 20*ms, 900*ms))
}

func (d *draft) drawSwitchChange() map[string]string {
	changes := []map[string]string{
		{"rollout.kill-switch": "true"}, {"rollout.kill-switch": "true"}, {"rollout.hold-capture-percent": strconv.Itoa(50 * d.intN(3))},
		{"standin.enabled": "false"}, {"standin.global-cap": "1000"}, {"standin.currency": "USD"}, {"rollout.kill-switch": "false"},
	}
	return pick(d, changes...)
}
