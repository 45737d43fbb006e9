package generate

import (
	"time"

	"safeledger/scenarios"
)

// drawRace sets two parties going on one sale. Independent faults would line
// up so only once in many thousand scenarios. The timings are still drawn, so
// either party can win.
func (d *draft) drawRace() {
	number := len(d.Sales) - d.below(min(3, len(d.Sales)))
	sale := &d.Sales[number-1]
	on := func(kind scenarios.Kind, call string, nth int, when string, delay, length time.Duration) {
		d.Faults = append(d.Faults, scenarios.Fault{
			Kind: kind, Delay: delay, For: length, On: &scenarios.Trigger{Sale: number, Call: call, Nth: nth, When: when},
		})
	}
	switch {
	case d.standIn && d.chance(70): // a posting that lands late, against a refusal of the next or a reversal
		sale.At, sale.Account = d.Faults[0].At+100*ms+d.millis(300*ms), 1
		d.Faults[0].Kind = scenarios.WalletUnavailable
		d.Faults[0].For = sale.At - d.Faults[0].At + pick(d, 20*ms, 200*ms)
		d.Faults = append(d.Faults, scenarios.Fault{
			Kind: scenarios.WalletLateLanding, Operation: "debit", At: d.Faults[0].At + d.Faults[0].For, For: 2 * sec,
			Delay: pick(d, d.span(), d.settle-200*ms, d.settle+12*sec),
		})
		if d.chance(60) {
			d.Faults = append(d.Faults, scenarios.Fault{Kind: scenarios.WalletBlockAccount, Account: 1, At: sale.At + 500*ms, For: d.span() + pick(d, 0, 6*sec)})
		}
		if d.chance(25) {
			on(scenarios.LedgerLatency, "claim", 1+d.below(3), "after", d.span(), 0)
		}
		sale.Reverse = pick(d, 0, d.span(), sec+d.millis(3*sec))
	case d.holds && d.chance(60): // a capture against a release
		sale.Reverse = 10*ms + d.millis(200*ms)
		on(pick(d, scenarios.WalletLateLanding, scenarios.WalletLatency), "capture", 1, "before", d.millis(400*ms)+ms, 0)
		on(scenarios.WalletLatency, "release", 1, "before", d.millis(400*ms)+ms, 0)
	case d.holds: // the reaper against a late worker
		on(pick(d, scenarios.ServicePause, scenarios.LedgerOutage), pick(d, "commit", "claim"), 1, "after", 0, d.ttl%time.Hour+pick(d, -sec, 5*sec, 12*sec)+2*sec)
	default: // a request against the sweeper
		on(scenarios.ServicePause, pick(d, "begin", "debit", "commit"), 1, pick(d, "before", "after"), 0, d.stale+2400*ms+d.span())
	}
}
