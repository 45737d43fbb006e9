package generate

import (
	"slices"
	"strconv"
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// drawSustained draws the second style of scenario: the shipped settings, steady traffic of about so many
// sales over many accounts, and faults that are partial and last.
func (d *draft) drawSustained(sales int) {
	d.Duration = pick(d, 10*sec, 30*sec, 60*sec, 150*sec) * time.Duration(max(1, sales/sustainedSales/4))
	d.Traffic = scenarios.Traffic{
		Rate: float64(max(1, sales/int(d.Duration/sec))), Amount: scenarios.Range{Min: 100, Max: 3000}, Reversals: pick[scenarios.Share](d, 0, 0.05, 0.3),
	}
	d.Accounts = scenarios.Accounts{Count: pick(d, 6, 30, 100), Balance: pick[int64](d, 20_000, 1_000_000, 1_000_000), Currency: "EUR"}
	d.Instances = pick(d, 1, 1, 2, 3)
	d.drawSurroundings()
	d.drawMode()
	if d.standIn {
		d.Switches["standin.global-cap"] = pick(d, "20000", "900000")
	}
	for range 1 + d.intN(3) {
		d.drawLastingFault()
	}
	for range d.intN(3) {
		kind, _ := pick(d, fault.OperatorReverse, fault.OperatorRedrive, fault.OperatorClose, fault.OperatorWriteOff, fault.SwitchesSet).Definition()
		event := scenarios.Fault{Kind: kind.Kind, At: d.Duration/2 + d.millis(d.Duration/2)}
		if kind.Kind == fault.SwitchesSet {
			event.Set = d.drawSwitchChange()
		}
		d.Faults = append(d.Faults, event)
	}
}

// lastingKinds are the faults that can go on for a while.
var lastingKinds = slices.DeleteFunc(slices.Clone(kinds), func(k fault.Definition) bool { return !slices.Contains(k.Fields, "for") })

func (d *draft) drawLastingFault() {
	kind := pick(d, lastingKinds...)
	if d.chance(50) { // The wallet's troubles are the most varied.
		kind = pick(d, walletKinds...)
	}
	takes := func(field string) bool { return slices.Contains(kind.Fields, field) }
	f := scenarios.Fault{Kind: kind.Kind, At: d.millis(d.Duration / 2), For: pick(d, ms, sec, 7*sec, d.Duration/3, d.Duration, d.Duration+5*time.Minute)}
	switch {
	case kind.Kind == fault.WalletShortHolds:
		f.Delay = pick(d, 40*sec, 2*time.Minute)
	case kind.Kind == fault.SinkThrottle, kind.Kind == fault.SinkLatency:
		f.Delay = pick(d, 200*ms, 2*sec, 7*sec, 20*sec)
	case slices.Contains(kind.Needs, "delay"):
		f.Delay = pick(d, ms, 30*ms, 200*ms, 400*ms, 600*ms, 1500*ms, 4*sec)
	case kind.Kind == fault.WalletRateLimit:
		f.Delay = pick(d, 0, 3*sec, 20*sec)
	}
	if takes("rate") {
		f.Rate = d.Traffic.Rate * pick(d, 0.25, 0.5, 2)
	}
	if kind.Kind == fault.TillSurge {
		f.Rate, f.For = pick(d, 50.0, 150), pick(d, sec, 3*sec)
	} else if kind.Target == fault.Tills || kind.Target == fault.Accounts && takes("rate") {
		f.For = min(f.For, d.Duration-f.At)
	}
	if kind.Kind == fault.WalletBlockAccount || takes("account") && d.chance(30) {
		f.Account = 1
		if d.chance(50) { // That account is also a busy one.
			d.Faults = append(d.Faults, scenarios.Fault{Kind: fault.TillSurge, At: f.At, For: min(10*sec, d.Duration-f.At), Account: 1, Rate: pick(d, 5.0, 20)})
		}
	} else if takes("share") {
		f.Share = pick[scenarios.Share](d, 0.05, 0.3, 0.6, 1, 1)
	}
	if takes("operation") && d.chance(60) {
		f.Operation = pick(d, d.weightedCalls(kind.Kind.Operations())...)
	}
	if takes("instance") {
		f.Instance = d.intN(d.Instances + 1)
	}
	if takes("forever") && d.chance(20) {
		d.makeForever(&f)
	}
	d.Faults = append(d.Faults, f)
}

// makeForever keeps a fault from healing, if an instance would be left to do the rest of the work.
func (d *draft) makeForever(f *scenarios.Fault) {
	if f.Kind.Target().Injected() {
		if d.Instances == 1 || f.Operation != "" {
			return
		}
		f.Instance = d.Instances
	}
	// A movement that lands later than the last audit is lost for good, and a slow call may be tried again and again until then.
	if f.Kind == fault.WalletLateLanding || f.Kind == fault.WalletLatency && f.Delay > 2*sec {
		return
	}
	f.Forever, f.For = true, 0
}

// drawSurroundings draws what all styles vary alike: the wallet's manners, the neighbours, the tills and the currencies.
func (d *draft) drawSurroundings() {
	d.Wallet.Disconnect = pick(d, "abandon", "complete")
	for _, neighbour := range []string{"fraud", "notify", "sink"} {
		if d.chance(25) {
			d.With = append(d.With, neighbour)
		}
	}
	d.Tills = scenarios.Tills{Scopes: pick(d, 1, 2, 3), Quirks: d.chance(50)}
	if d.chance(25) {
		d.OtherCurrencies = []string{pick(d, "JPY", "KWD", "USD")}
	}
	if d.Uses("sink") && d.chance(40) {
		d.Service["event-retention"] = strconv.Itoa(pick(d, 1, 30)) + "s"
	}
}
