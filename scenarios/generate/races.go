package generate

import (
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// race is the sale that a race is drawn for.
type race struct {
	*draft
	sale       *scenarios.Sale
	saleNumber int           // from 1
	justInside time.Duration // a delay that ends just inside the settle window
}

// drawRace adds faults that make two parts of the system race on one of the last three sales.
// Independent faults would line up in this way only once in many thousand scenarios. The timings
// are still drawn, so either part can win.
func (d *draft) drawRace() {
	number := len(d.Sales) - d.intN(min(3, len(d.Sales)))
	r := race{draft: d, sale: &d.Sales[number-1], saleNumber: number}
	r.justInside = d.settle - pick(d, ms, 50*ms, 200*ms)
	switch {
	case d.standIn && d.chance(70):
		r.latePosting()
	case d.Uses("sink") && d.chance(40):
		r.relayAgainstOutage()
	case d.chance(25):
		r.lateCallAgainstCompensator()
	case d.holds && d.chance(15):
		r.lookupAgainstExpiry()
	case d.holds && d.chance(60):
		r.captureAgainstRelease()
	case d.holds:
		r.reaperAgainstWorker()
	default:
		r.requestAgainstSweeper()
	}
}

// on adds a fault that strikes the sale's nth call of a kind.
func (r race) on(kind fault.Kind, call string, nth int, when string, delay, length time.Duration) {
	r.Faults = append(r.Faults, scenarios.Fault{
		Kind: kind, Delay: delay, For: length, On: &scenarios.Trigger{Sale: r.saleNumber, Call: call, Nth: nth, When: when},
	})
}

// latePosting races a stand-in's posting that lands late against a refusal of the next posting,
// or against a reversal.
func (r race) latePosting() {
	d, sale := r.draft, r.sale
	outage := &d.Faults[0] // drawFaults starts every stand-in scenario with a wallet outage.
	sale.At = outage.At + 100*ms + d.millis(300*ms)
	sale.Account = 1
	outageLeft := pick(d, 20*ms, 200*ms, 3*sec) // how long after the sale the wallet is back
	outage.Kind = fault.WalletUnavailable
	outage.For = sale.At - outage.At + outageLeft
	d.Duration = max(d.Duration, sale.At+outageLeft+sec)
	landing := scenarios.Fault{
		Kind: fault.WalletLateLanding, Operation: "debit", At: sale.At + outageLeft, For: pick(d, 2*sec, 20*sec),
		Delay: pick(d, d.criticalDuration(), r.justInside, r.justInside, d.settle+12*sec),
	}
	refusal := scenarios.Fault{Kind: fault.WalletBlockAccount, Account: 1, At: landing.At + 500*ms, For: d.criticalDuration() + pick(d, 0, 6*sec)}
	sale.Reverse = pick(d, 0, d.criticalDuration(), outageLeft+d.millis(4*sec), outageLeft+d.millis(4*sec))
	if d.chance(20) {
		// The refusals last until they can be final, and the landing comes after them.
		refusal.For = d.settle + pick(d, 8*sec, 12*sec)
		landing.For = 2 * sec
		landing.Delay = refusal.For + 2*sec
		sale.Reverse = pick(d, 0, 0, refusal.For+outageLeft, refusal.For+outageLeft+3*sec, refusal.For+outageLeft+5*sec)
		d.Faults = append(d.Faults, landing, refusal)
		return
	}
	d.Faults = append(d.Faults, landing)
	if d.chance(50) {
		d.Faults = append(d.Faults, refusal)
	}
	if d.chance(30) {
		r.on(fault.LedgerLatency, "claim", 1+d.intN(2), "after", d.criticalDuration(), 0)
	}
}

// relayAgainstOutage cuts the relay off from the database after it has delivered an event and
// before it has recorded that.
func (r race) relayAgainstOutage() {
	d, sale := r.draft, r.sale
	d.Duration = max(d.Duration, sale.At+4*sec)
	d.Faults = append(d.Faults,
		scenarios.Fault{Kind: fault.LedgerLatency, At: sale.At, For: 4 * sec, Delay: 450 * ms},
		scenarios.Fault{Kind: pick(d, fault.LedgerOutage, fault.ServiceKill), At: sale.At + sec + d.millis(2*sec), For: d.criticalDuration()})
}

// lateCallAgainstCompensator races a wallet call that leaves late and lands late against the compensator.
func (r race) lateCallAgainstCompensator() {
	d := r.draft
	r.on(fault.LedgerLatency, "begin", 1, "after", d.millis(requestBudget)+ms, 0)
	r.on(fault.WalletLateLanding, pick(d, d.weightedCalls([]string{"debit", "hold"})...), 1, "before", r.justInside, 0)
}

// captureAgainstRelease reverses the sale while its capture is delayed, and delays the release too.
func (r race) captureAgainstRelease() {
	d := r.draft
	r.sale.Reverse = 10*ms + d.millis(200*ms)
	r.on(pick(d, fault.WalletLateLanding, fault.WalletLatency), "capture", 1, "before", d.millis(400*ms)+ms, 0)
	r.on(fault.WalletLatency, "release", 1, "before", d.millis(400*ms)+ms, 0)
	if d.chance(20) {
		r.on(fault.WalletLoseReply, "release", 1, "before", 0, 0)
	}
}

// lookupAgainstExpiry loses the reply to a hold, and ends the hold at about the time of the till's lookup.
func (r race) lookupAgainstExpiry() {
	r.Duration = max(r.Duration, r.sale.At+2*sec)
	r.on(fault.WalletLoseReply, "hold", 1, "before", 0, 0)
	r.on(fault.WalletLatency, "lookup", 1, "before", 250*ms, 0)
	r.Faults = append(r.Faults, scenarios.Fault{Kind: fault.WalletExpireHolds, At: r.sale.At + pick(r.draft, 100*ms, 900*ms, 1100*ms)})
}

// reaperAgainstWorker holds a worker up until about the time at which a short hold expires.
func (r race) reaperAgainstWorker() {
	d := r.draft
	r.on(pick(d, fault.ServicePause, fault.LedgerOutage), pick(d, "commit", "claim"), 1, "after", 0, d.shortTTL()+pick(d, -sec, 5*sec, 12*sec)+2*sec)
}

// requestAgainstSweeper pauses a till's request until the sweeper takes it for stale.
func (r race) requestAgainstSweeper() {
	d := r.draft
	r.on(fault.ServicePause, pick(d, "begin", "debit", "commit"), 1, pick(d, "before", "after"), 0, d.stale+requestBudget+d.criticalDuration())
}
