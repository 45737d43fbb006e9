package generate

import (
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// drawRace adds faults that make two parts of the system race on one sale. Independent faults
// would line up in this way only once in many thousand scenarios. The timings are still drawn,
// so either part can win.
func (d *draft) drawRace() {
	number := len(d.Sales) - d.intN(min(3, len(d.Sales)))
	sale := &d.Sales[number-1]
	addTriggered := func(kind fault.Kind, call string, nth int, when string, delay, faultLength time.Duration) {
		d.Faults = append(d.Faults, scenarios.Fault{
			Kind: kind, Delay: delay, For: faultLength, On: &scenarios.Trigger{Sale: number, Call: call, Nth: nth, When: when},
		})
	}
	justInside := d.settle - pick(d, ms, 50*ms, 200*ms)
	switch {
	case d.standIn && d.chance(70): // a posting that lands late, against a refusal of the next or a reversal
		outage := &d.Faults[0]
		sale.At, sale.Account = outage.At+100*ms+d.millis(300*ms), 1
		outageLeft := pick(d, 20*ms, 200*ms, 3*sec) // how long after the sale the wallet is back
		outage.Kind, outage.For = fault.WalletUnavailable, sale.At-outage.At+outageLeft
		d.Duration = max(d.Duration, sale.At+outageLeft+sec)
		landing := scenarios.Fault{
			Kind: fault.WalletLateLanding, Operation: "debit", At: sale.At + outageLeft, For: pick(d, 2*sec, 20*sec),
			Delay: pick(d, d.criticalDuration(), justInside, justInside, d.settle+12*sec),
		}
		refusal := scenarios.Fault{Kind: fault.WalletBlockAccount, Account: 1, At: landing.At + 500*ms, For: d.criticalDuration() + pick(d, 0, 6*sec)}
		sale.Reverse = pick(d, 0, d.criticalDuration(), outageLeft+d.millis(4*sec), outageLeft+d.millis(4*sec))
		if d.chance(20) { // the refusals last until they can be final, and the landing comes after them
			landing.For, refusal.For = 2*sec, d.settle+pick(d, 8*sec, 12*sec)
			landing.Delay, sale.Reverse = refusal.For+2*sec, pick(d, 0, 0, refusal.For+outageLeft)
			d.Faults = append(d.Faults, landing, refusal)
			return
		}
		d.Faults = append(d.Faults, landing)
		if d.chance(50) {
			d.Faults = append(d.Faults, refusal)
		}
		if d.chance(30) {
			addTriggered(fault.LedgerLatency, "claim", 1+d.intN(2), "after", d.criticalDuration(), 0)
		}
	case d.Uses("sink") && d.chance(40): // the relay against a database that goes away after a delivery and before that is recorded
		d.Duration = max(d.Duration, sale.At+4*sec)
		d.Faults = append(d.Faults,
			scenarios.Fault{Kind: fault.LedgerLatency, At: sale.At, For: 4 * sec, Delay: 450 * ms},
			scenarios.Fault{Kind: pick(d, fault.LedgerOutage, fault.ServiceKill), At: sale.At + sec + d.millis(2*sec), For: d.criticalDuration()})
	case d.chance(25): // a call that leaves late and lands late, against the compensator
		addTriggered(fault.LedgerLatency, "begin", 1, "after", d.millis(requestBudget)+ms, 0)
		addTriggered(fault.WalletLateLanding, pick(d, d.weightedCalls([]string{"debit", "hold"})...), 1, "before", justInside, 0)
	case d.holds && d.chance(60): // a capture against a release
		sale.Reverse = 10*ms + d.millis(200*ms)
		addTriggered(pick(d, fault.WalletLateLanding, fault.WalletLatency), "capture", 1, "before", d.millis(400*ms)+ms, 0)
		addTriggered(fault.WalletLatency, "release", 1, "before", d.millis(400*ms)+ms, 0)
		if d.chance(20) {
			addTriggered(fault.WalletLoseReply, "release", 1, "before", 0, 0)
		}
	case d.holds: // the reaper against a late worker
		addTriggered(pick(d, fault.ServicePause, fault.LedgerOutage), pick(d, "commit", "claim"), 1, "after", 0, d.shortTTL()+pick(d, -sec, 5*sec, 12*sec)+2*sec)
	default: // a request against the sweeper
		addTriggered(fault.ServicePause, pick(d, "begin", "debit", "commit"), 1, pick(d, "before", "after"), 0, d.stale+requestBudget+d.criticalDuration())
	}
}
