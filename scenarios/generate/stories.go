package generate

import (
	"strconv"
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// A story is several faults, and sometimes settings and sales, that belong together. Drawn one by one, they would almost never meet.

// drawCrowd makes one kind of permit scarce, slows down what holds it, and sends a burst of sales.
func (d *draft) drawCrowd() {
	type scarcity struct {
		setting string
		slow    fault.Kind
	}
	scarce := pick(d, scarcity{"fraud-permits", fault.FraudLatency}, scarcity{"notify-permits", fault.NotifyLatency},
		scarcity{"decision-permits", fault.WalletLatency}, scarcity{"async-permits", fault.WalletLatency}, scarcity{"max-in-flight", fault.WalletLatency})
	d.Service[scarce.setting] = strconv.Itoa(pick(d, 1, 2, 4))
	at := pick(d, d.bursts...)
	d.Faults = append(d.Faults,
		scenarios.Fault{Kind: scarce.slow, At: at, For: 3 * sec, Delay: pick(d, 100*ms, 250*ms, 450*ms)},
		scenarios.Fault{Kind: fault.TillSurge, At: at, For: 500 * ms, Rate: 24, Account: d.intN(2)})
}

// drawCaptureBacklog sells faster than slow captures can follow, for long enough that the last hold would expire in the queue.
func (d *draft) drawCaptureBacklog() {
	const selling = 8 * sec
	d.Duration = max(d.Duration, selling)
	d.Accounts.Balance, d.Service["async-permits"] = scenarios.MaxAmount, "1"
	d.Faults = append(d.Faults,
		scenarios.Fault{Kind: fault.WalletLatency, Operation: "capture", For: 2 * d.ttl, Delay: pick(d, 900*ms, 1800*ms)},
		scenarios.Fault{Kind: fault.TillSurge, For: selling, Rate: 8})
}

// drawSlowRepair makes a sale drift and its repair fail for a while, and has a till or the back office reverse it at about that time.
func (d *draft) drawSlowRepair() {
	number := 1 + d.intN(len(d.Sales))
	sale := &d.Sales[number-1]
	found := d.settle + 18*sec // by the audit 15 s after it was closed
	sale.Reverse = pick(d, 0, found+d.millis(8*sec))
	d.Duration = max(d.Duration, sale.At+found+10*sec)
	on := &scenarios.Trigger{Sale: number, Call: pick(d, d.weightedCalls([]string{"debit", "hold"})...), Nth: 1, When: "before"}
	d.Faults = append(d.Faults,
		scenarios.Fault{Kind: fault.WalletLateLanding, On: on, Delay: d.settle + 12*sec},
		scenarios.Fault{Kind: fault.WalletUnavailable, Operation: map[string]string{"debit": "credit", "hold": "release"}[on.Call], At: sale.At, For: found + 12*sec},
		scenarios.Fault{Kind: fault.OperatorReverse, At: sale.At + found + d.millis(8*sec)})
}

// drawTroubledRecovery opens a breaker, gives its probes another of the wallet's faults, and keeps selling until long after both.
func (d *draft) drawTroubledRecovery() {
	at, outage, trouble := pick(d, d.bursts...), pick(d, 2*sec, 4*sec), pick(d, 2*sec, 6*sec)
	second := d.drawFault(pick(d, walletKinds...))
	second.On, second.Forever, second.Operation, second.At, second.For = nil, false, "", at+outage, trouble
	if second.Kind == fault.WalletRateLimit {
		second.Rate = 0.1
	}
	if d.chance(25) { // The probes find no permit.
		second = scenarios.Fault{Kind: fault.WalletLatency, At: second.At, For: trouble, Delay: 450 * ms}
		d.Service["decision-permits"] = "1"
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.TillSurge, At: second.At, For: trouble, Rate: 6})
	}
	selling := outage + trouble + 10*sec
	d.Duration = max(d.Duration, at+selling)
	d.Service["breaker-min-calls"] = pick(d, "2", "4")
	d.Faults = append(d.Faults, second,
		scenarios.Fault{Kind: pick(d, fault.WalletUnavailable, fault.WalletOutage, fault.WalletGatewayError), At: at, For: outage},
		scenarios.Fault{Kind: fault.TillSurge, At: at, For: selling, Rate: 1.5})
}

// drawForgetfulWallet makes lookups show nothing. No service survives that for a debit whose reply it
// never had, so there is no other fault, and every sale is decided before it is reversed.
func (d *draft) drawForgetfulWallet() {
	for i := range d.Sales {
		d.Sales[i].Deadline, d.Sales[i].Reverse = 0, pick(d, 0, sec, 3*sec)
	}
	delete(d.Service, "max-in-flight")
	d.Faults = []scenarios.Fault{{Kind: fault.WalletForget, At: d.millis(d.Duration / 2), For: d.Duration, Share: pick[scenarios.Share](d, 0.5, 1)}}
}

// drawDeadWork keeps one kind of work failing until it is DEAD, and then sends an operator.
func (d *draft) drawDeadWork() {
	at, length := pick(d, d.bursts...), pick(d, 12*sec, 25*sec)
	d.Duration = max(d.Duration, at+length)
	switch {
	case d.standIn && d.chance(50): // Stand-ins are refused, and then perhaps written off before the next outage.
		outage := d.Faults[0]
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletBlockAccount, Account: 1, At: outage.At + outage.For/2, For: length})
		d.Duration = max(d.Duration, outage.At+outage.For+length+10*sec)
		at = outage.At
		d.Sales = append(d.Sales, scenarios.Sale{At: outage.At + 100*ms, Amount: 100, Reverse: pick(d, 0, 0, length)})
		if d.chance(50) { // The posting fails until it is DEAD, and may have landed.
			d.Faults[len(d.Faults)-1].Kind, d.Faults[len(d.Faults)-1].Operation = fault.WalletGatewayError, "debit"
		}
		d.drawLaterOutage(outage.At + outage.For + length + 2*sec)
	case d.chance(30): // A refund is refused, and so is DEAD at once.
		d.Sales = append(d.Sales, scenarios.Sale{At: at - 200*ms, Amount: 100, Reverse: sec})
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletBlockAccount, Account: 1, At: at + 500*ms, For: length})
	default:
		kind := pick(d, fault.WalletGatewayError, fault.WalletUnavailable, fault.WalletInvalidRequest, fault.WalletLoseReply)
		d.Faults = append(d.Faults, scenarios.Fault{Kind: kind, Operation: pick(d, d.weightedCalls([]string{"credit", "capture", "debit", "lookup"})...), At: at, For: length})
	}
	for range 1 + d.intN(3) {
		kind := pick(d, fault.OperatorRedrive, fault.OperatorClose, fault.OperatorClose, fault.OperatorWriteOff, fault.OperatorWriteOff, fault.OperatorReverse, fault.OperatorLiftBar, fault.OperatorCollect)
		d.Faults = append(d.Faults, scenarios.Fault{Kind: kind, At: at + length/2 + d.millis(length/2)})
	}
}

// drawLaterOutage adds a sale that the wallet can approve, then an outage, and a sale in that.
func (d *draft) drawLaterOutage(at time.Duration) {
	if d.chance(30) {
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.OperatorLiftBar, At: at})
	}
	if d.chance(70) {
		d.Sales = append(d.Sales, scenarios.Sale{At: at, Amount: 100})
	}
	d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletUnavailable, At: at + sec, For: 2 * sec})
	d.Sales = append(d.Sales, scenarios.Sale{At: at + 2*sec, Amount: 100})
}

// drawCollection leaves a sale unpaid, and has an operator collect it while the wallet misbehaves. Other commands follow, close to its calls.
func (d *draft) drawCollection() {
	var at time.Duration // when the sale is unpaid
	if d.standIn && (!d.holds || d.chance(50)) {
		outage := d.Faults[0]
		at = outage.At + outage.For + d.settle + 14*sec
		d.Sales = append(d.Sales, scenarios.Sale{At: outage.At + 100*ms, Amount: 100})
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletBlockAccount, Account: 1, At: outage.At + outage.For/2, For: at - outage.At - outage.For/2 + pick(d, -sec, -sec, 3*sec, 30*sec)})
	} else {
		sold := pick(d, d.bursts...)
		at = sold + 10*sec
		d.Sales = append(d.Sales, scenarios.Sale{At: sold, Amount: 100})
		d.Faults = append(d.Faults,
			scenarios.Fault{Kind: pick(d, fault.WalletUnavailable, fault.WalletGatewayError, fault.WalletInvalidRequest), Operation: "capture", At: sold, For: pick(d, 3*sec, 9*sec, 15*sec)},
			scenarios.Fault{Kind: pick(d, fault.WalletExpireHolds, fault.WalletExpireHolds, fault.OperatorClose), At: sold + pick(d, 2*sec, 8*sec)})
		if d.chance(30) {
			d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletBlockAccount, Account: 1, At: at, For: d.criticalDuration() + d.settle})
		}
	}
	d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.OperatorCollect, At: at})
	for range d.intN(3) {
		trouble := scenarios.Fault{
			Kind:      pick(d, fault.WalletLateLanding, fault.WalletLateLanding, fault.WalletLoseReply, fault.WalletGatewayError, fault.WalletInvalidRequest, fault.WalletLatency),
			Operation: pick(d, "debit", "debit", "debit", "capture", "lookup"), At: at, For: pick(d, sec, 4*sec, 20*sec),
		}
		if trouble.Kind == fault.WalletLateLanding || trouble.Kind == fault.WalletLatency {
			trouble.Delay = d.criticalDuration()
		}
		d.Faults = append(d.Faults, trouble)
	}
	for range d.intN(4) {
		kind := pick(d, fault.OperatorReverse, fault.OperatorReverse, fault.OperatorClose, fault.OperatorClose, fault.OperatorCollect, fault.OperatorWriteOff, fault.OperatorRedrive)
		d.Faults = append(d.Faults, scenarios.Fault{Kind: kind, At: at + pick(d, -500*ms, d.millis(600*ms), d.millis(6*sec), d.millis(20*sec))})
	}
	d.Duration = max(d.Duration, at+21*sec)
}

// drawDefaulter takes one account through several outages. In each it may stand in and then fail to pay.
// Between them an operator may deal with the debt, and the wallet may approve a sale.
func (d *draft) drawDefaulter() {
	d.Accounts.Balance, d.Sales = 100_000, []scenarios.Sale{{Amount: 100}}
	d.Switches["standin.account-count"], d.Switches["standin.account-cap"] = "9", "9000"
	delete(d.Service, "standin-known-for")
	at, refusing := sec, d.settle+12*sec
	for range 2 + d.intN(2) {
		d.Sales = append(d.Sales, scenarios.Sale{At: at + 300*ms, Amount: 100})
		d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.WalletUnavailable, At: at, For: 400 * ms},
			scenarios.Fault{Kind: fault.WalletBlockAccount, Account: 1, At: at + 350*ms, For: refusing})
		at += refusing + sec
		for range d.intN(3) {
			kind := pick(d, fault.OperatorLiftBar, fault.OperatorLiftBar, fault.OperatorWriteOff, fault.OperatorWriteOff, fault.OperatorCollect, fault.OperatorReverse)
			d.Faults = append(d.Faults, scenarios.Fault{Kind: kind, At: at + d.millis(sec)})
		}
		if at += 2 * sec; d.chance(85) {
			d.Sales = append(d.Sales, scenarios.Sale{At: at, Amount: 100})
		}
		at += sec
	}
	d.Duration = at
}

// drawGreedyScope has one scope's slow sales take every place of an instance, and another scope ask for one.
func (d *draft) drawGreedyScope() {
	places := pick(d, 2, 3, 4)
	d.Instances, d.Duration, d.Service["max-in-flight"] = 1, 12*sec, strconv.Itoa(places)
	d.Sales = []scenarios.Sale{{Amount: 100, Scope: 1}, {At: 100 * ms, Amount: 100, Scope: 2}}
	const at = 8 * sec
	d.Faults = []scenarios.Fault{{Kind: fault.WalletLatency, At: at, For: sec, Delay: pick(d, 100*ms, 450*ms)}}
	for range places + d.intN(3) {
		d.Sales = append(d.Sales, scenarios.Sale{At: at + d.millis(20*ms), Amount: 100, Scope: 1})
	}
	d.Sales = append(d.Sales, scenarios.Sale{At: at + 50*ms, Amount: 100, Scope: 2})
}
