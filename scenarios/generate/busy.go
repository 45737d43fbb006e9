package generate

import (
	"strconv"
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// drawBusy draws the third style of scenario: a race's short settings, with enough traffic and accounts that
// breakers, permits, lanes and the relay have something to choose between. Each puts one of those under strain.
func (d *draft) drawBusy() {
	d.drawSettings()
	d.drawSurroundings()
	d.drawMode()
	d.Instances, d.Duration = pick(d, 1, 1, 1, 2), pick(d, 8*sec, 14*sec)
	d.Accounts = scenarios.Accounts{Count: pick(d, 2, 4, 6, 12, 40), Balance: pick[int64](d, 8000, scenarios.MaxAmount, scenarios.MaxAmount), Currency: "EUR"}
	d.Traffic = scenarios.Traffic{Rate: pick(d, 3.0, 6, 10), Amount: scenarios.Range{Min: 100, Max: 2000}, Reversals: pick[scenarios.Share](d, 0, 0.2, 0.6)}
	d.bursts = []time.Duration{sec + d.millis(3*sec)}
	d.Service["audit-after"] = "6s,40s,10m"
	delete(d.Service, "max-in-flight")
	pick(d, d.strainBreakers, d.strainBreakers, d.strainRateLimit, d.strainPermits, d.strainWorkers, d.strainWorkers, d.strainCaptures, d.strainRelay, d.strainReading)()
	if d.chance(30) {
		other := d.drawFault(pick(d, kinds...))
		if other.On == nil {
			d.Faults = append(d.Faults, other)
		}
	}
}

// during adds a fault that begins in the first half of the traffic, and lasts for a part of it or beyond its end.
func (d *draft) during(f scenarios.Fault) {
	f.At, f.For = d.millis(d.Duration/2), pick(d, sec, 3*sec, d.Duration/2, d.Duration+5*sec)
	if f.Kind == fault.TillSurge {
		f.For = min(f.For, 2*sec)
	}
	d.Faults = append(d.Faults, f)
}

// failingCalls draws a fault that makes wallet calls fail, or be slow.
func (d *draft) failingCalls() scenarios.Fault {
	f := scenarios.Fault{
		Kind:  pick(d, fault.WalletUnavailable, fault.WalletGatewayError, fault.WalletGarbledReply, fault.WalletGarbledReply, fault.WalletLatency, fault.WalletInvalidRequest),
		Share: pick[scenarios.Share](d, 0.3, 0.6, 1, 1),
	}
	if f.Kind == fault.WalletLatency {
		f.Delay = pick(d, 200*ms, 600*ms, 1500*ms)
	}
	return f
}

func (d *draft) useHolds(percent string) {
	d.holds, d.Switches["rollout.hold-capture-percent"] = true, percent
}

// strainBreakers fails the calls of all accounts, of a few, or first of some and then of others.
func (d *draft) strainBreakers() {
	d.Service["breaker-min-calls"], d.Service["breaker-window"] = pick(d, "2", "4"), pick(d, "4", "10", "100")
	d.Service["breaker-failure-percent"], d.Service["breaker-slow-percent"] = pick(d, "20", "50", "75"), pick(d, "25", "50", "100")
	if d.chance(60) {
		d.during(d.failingCalls())
	}
	for account := range min(d.Accounts.Count, pick(d, 0, 1, 2, 4, 5)) {
		f := d.failingCalls()
		f.Account, f.Share = account+1, 1
		d.during(f)
	}
	if d.chance(40) {
		d.during(scenarios.Fault{Kind: fault.TillSurge, Account: 1, Rate: 10})
	}
	if d.chance(30) {
		d.during(scenarios.Fault{Kind: fault.WalletOutage})
	}
}

func (d *draft) strainRateLimit() {
	for range 1 + d.intN(2) {
		d.during(scenarios.Fault{Kind: fault.WalletRateLimit, Rate: pick(d, 0.2, 1, 4), Delay: pick(d, 0, 2*sec, 4*sec, 90*sec), Account: d.intN(2)})
		if d.chance(50) {
			d.Faults[len(d.Faults)-1].Operation = pick(d, d.weightedCalls(fault.WalletCalls)...)
		}
	}
}

// strainPermits has one account, or everybody, ask for more of the tills' permits than there are.
func (d *draft) strainPermits() {
	d.Service["decision-permits"] = strconv.Itoa(pick(d, 2, 3, 6))
	d.useHolds(pick(d, "0", "50"))
	d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletLatency, Delay: pick(d, 200*ms, 450*ms, 1100*ms), Account: d.intN(2)})
	d.during(scenarios.Fault{Kind: fault.TillSurge, Account: d.intN(2), Rate: pick(d, 10.0, 30)})
}

// strainWorkers gives a few workers every kind of work, on a wallet that is slow and fails some kinds of call.
func (d *draft) strainWorkers() {
	d.Service["async-permits"], d.Service["breaker-min-calls"] = strconv.Itoa(pick(d, 1, 2, 3, 6)), pick(d, "2", "4")
	d.Traffic.Reversals, d.Service["breaker-slow-call"] = pick[scenarios.Share](d, 0.3, 0.8), pick(d, "200ms", "500ms")
	d.useHolds(pick(d, "50", "100"))
	if d.chance(70) {
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletLatency, Delay: pick(d, 100*ms, 250*ms, 600*ms)})
	}
	for range 1 + d.intN(3) {
		f := d.failingCalls()
		f.Operation, f.Account = pick(d, fault.WalletCalls...), pick(d, 0, 0, 1)
		d.during(f)
	}
}

// strainReading garbles many replies in every mode, since each of the many garblings must meet each kind of call.
func (d *draft) strainReading() {
	d.Service["breaker-min-calls"], d.Traffic.Reversals = "100", 0.6
	d.useHolds("50")
	d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletGarbledReply, Share: 0.6})
	if d.chance(50) { // A refusal makes a worker look at a hold that is still live.
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletInvalidRequest, Operation: pick(d, "release", "capture"), Share: 0.5})
	}
}

// strainCaptures places holds about as fast as they can be captured in time.
func (d *draft) strainCaptures() {
	d.useHolds("100")
	d.Service["async-permits"], d.Service["hold-ttl"] = strconv.Itoa(pick(d, 1, 2, 3)), pick(d, "40s", "2m")
	d.Service["switches-every"] = pick(d, "500ms", "2s")
	d.Accounts.Balance, d.Duration = scenarios.MaxAmount, 14*sec
	d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletLatency, Operation: "capture", For: d.Duration, Delay: pick(d, 200*ms, 600*ms, 1800*ms)})
	if d.chance(40) {
		d.during(scenarios.Fault{Kind: fault.WalletShortHolds, Delay: pick(d, 10*sec, 35*sec, 37*sec), Share: pick[scenarios.Share](d, 0.3, 1)})
	}
	if d.chance(40) {
		f := d.failingCalls()
		f.Operation = "capture"
		d.during(f)
	}
}

// strainRelay lets events pile up, and then has the sink take them badly.
func (d *draft) strainRelay() {
	if !d.Uses("sink") {
		d.With = append(d.With, "sink")
	}
	d.during(scenarios.Fault{Kind: fault.TillSurge, Rate: 40})
	for range 1 + d.intN(3) {
		share := pick[scenarios.Share](d, 0.3, 1)
		d.during(pick(d,
			scenarios.Fault{Kind: fault.SinkRefuse, Share: share}, scenarios.Fault{Kind: fault.NeighboursOutage}, scenarios.Fault{Kind: fault.SinkOutage},
			scenarios.Fault{Kind: fault.SinkLatency, Share: share, Delay: pick(d, 300*ms, 700*ms, 7*sec)},
			scenarios.Fault{Kind: fault.SinkThrottle, Delay: pick(d, sec, 3*sec)}, scenarios.Fault{Kind: fault.LedgerOutage, Operation: "delivered"}))
	}
}
