package generate

import (
	"slices"
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

var kinds = slices.DeleteFunc(fault.Definitions(), func(k fault.Definition) bool { return k.Unsearched })

// walletKinds are the faults on single requests to the wallet.
var walletKinds = slices.DeleteFunc(slices.Clone(kinds), func(k fault.Definition) bool { return k.Target != fault.WalletRequests })

// drawFaults first chooses a few kinds, and then draws faults of those only. A few kinds that strike
// often find more bugs than many that get in each other's way.
func (d *draft) drawFaults() {
	var allowed []fault.Definition
	for range 1 + d.intN(4) {
		allowed = append(allowed, pick(d, kinds...))
	}
	// These bear on the settle window and the guards, so they are drawn more often than the rest.
	for _, kind := range kinds {
		switch kind.Kind {
		case fault.WalletLateLanding, fault.ServicePause, fault.WalletLatency, fault.WalletBlockAccount:
			if d.chance(25) {
				allowed = append(allowed, kind)
			}
		default:
		}
	}
	if d.standIn {
		d.Faults = append(d.Faults, scenarios.Fault{
			Kind: pick(d, fault.WalletOutage, fault.WalletUnavailable), At: pick(d, d.bursts...) - 100*ms, For: pick(d, sec, 3*sec, 8*sec),
		})
	}
	if d.chance(30) {
		d.drawRace()
	}
	if d.chance(12) {
		d.drawDeadWork()
	}
	if (d.standIn || d.holds) && d.chance(12) {
		d.drawCollection()
	}
	if d.chance(10) {
		d.drawCrowd()
	}
	if d.chance(8) {
		d.drawTroubledRecovery()
	}
	if d.chance(4) {
		d.drawSlowRepair()
	}
	if d.holds && d.shortTTL() > 0 && d.chance(3) {
		d.drawCaptureBacklog()
	}
	for range d.intN(7) {
		kind := pick(d, allowed...)
		if kind.Kind != fault.LedgerClockOffset || d.ClockOffset() == 0 {
			d.Faults = append(d.Faults, d.drawFault(kind))
		}
	}
	d.shortenAudits()
	hindered := slices.ContainsFunc(d.Faults, func(f scenarios.Fault) bool { return f.Kind.Can(fault.Hinders) })
	if !hindered && d.Service["max-in-flight"] == "" { // whatever the wallet does, every till must then have its answer in time
		d.Expect.DeadlineSLI = 1
	}
}

func (d *draft) drawFault(kind fault.Definition) scenarios.Fault {
	takes := func(field string) bool { return slices.Contains(kind.Fields, field) }
	f := scenarios.Fault{Kind: kind.Kind}
	if slices.Contains(kind.Needs, "delay") {
		f.Delay = d.criticalDuration()
	}
	switch {
	case kind.Kind == fault.LedgerClockOffset:
		f.Delay = pick(d, -90*sec, -3*sec, 3*sec, 90*sec)
	case kind.Kind == fault.WalletRateLimit:
		f.Rate, f.Delay = pick(d, 0.5, 2), pick(d, 0, 3*sec)
	case takes("rate"):
		f.Rate = pick(d, 2.0, 10)
	case takes("set"):
		f.Set = d.drawSwitchChange()
	}
	blocks := kind.Kind == fault.WalletBlockAccount
	if blocks || takes("account") && d.chance(20) {
		f.Account = 1 + d.intN(d.Accounts.Count)
	}
	if takes("on") && d.chance(65) {
		f.On = d.drawTrigger(kind)
		if kind.Target == fault.Instance || takes("for") && (blocks || d.chance(15)) {
			f.For = d.faultLength()
		}
		return f
	}
	if takes("at") {
		f.At = max(0, d.moment()-pick(d, 0, 0, 300*ms, 6*sec))
	}
	if takes("for") {
		f.For = d.faultLength()
		if kind.Kind == fault.TillSurge || kind.Kind == fault.LegacyBurst {
			f.For = min(f.For, 2*sec)
		}
	}
	if takes("share") && !blocks {
		f.Share = pick[scenarios.Share](d, 0.3, 0.6, 1, 1)
	}
	if takes("operation") && d.chance(50) {
		f.Operation = pick(d, d.weightedCalls(kind.Kind.Operations())...)
	}
	if takes("instance") {
		f.Instance = d.intN(d.Instances + 1)
	}
	if takes("forever") && d.chance(8) {
		d.makeForever(&f)
	}
	return f
}

// shortenAudits sometimes gives the audits a schedule that faults outlast. It does so only if
// nothing can land late, since no service finds what lands after its last audit.
func (d *draft) shortenAudits() {
	landsLate := slices.ContainsFunc(d.Faults, func(f scenarios.Fault) bool {
		return f.Kind.Can(fault.FreezesSender) || f.Kind.Target() == fault.WalletRequests && (f.Delay > 0 || f.Rate > 0) || f.Kind == fault.OperatorClose
	})
	if !landsLate && d.chance(30) {
		d.Service["audit-after"] = pick(d, "1s", "1s,2s,5s")
	}
}

// faultLength draws how long a fault lasts. Sometimes that is longer than a hold's lifetime.
func (d *draft) faultLength() time.Duration {
	if d.holds && d.ttl < time.Hour && d.chance(15) {
		return d.ttl + 12*sec
	}
	return d.criticalDuration()
}

// drawTrigger often aims at a sale that is struck already: the rare histories need several faults on one payment.
func (d *draft) drawTrigger(kind fault.Definition) *scenarios.Trigger {
	on := &scenarios.Trigger{Sale: 1 + d.intN(len(d.Sales)), Call: pick(d, d.weightedCalls(kind.Calls)...), Nth: 1, When: pick(d, "before", "after")}
	for _, earlier := range d.Faults {
		if earlier.On != nil && d.chance(60) {
			on.Sale = earlier.On.Sale
		}
	}
	if on.Call != "begin" && d.chance(30) {
		on.Nth = 2 + d.intN(2)
	}
	return on
}

// weightedCalls drops the calls that this scenario's mode never makes, and favours those that every sale does.
func (d *draft) weightedCalls(calls []string) (chosen []string) {
	for _, call := range calls {
		switch holdsOnly := call == "hold" || call == "capture" || call == "release"; {
		case holdsOnly && !d.holds:
		case call == "debit" && (!d.holds || d.standIn) || call == "hold" || call == "capture" || call == "commit":
			chosen = append(chosen, call, call)
		default:
			chosen = append(chosen, call)
		}
	}
	return chosen
}
