package scenarios

import (
	"cmp"
	"slices"
	"time"

	"safeledger/internal/yamlfile"
	"safeledger/scenarios/fault"
)

// These values change evenly during the traffic, or during a fault.
type (
	// RateRamp is a rate that rises or falls.
	RateRamp = yamlfile.Ramp[float64]
	// ShareRamp is a share that rises or falls.
	ShareRamp = yamlfile.Ramp[Share]
	// DelayRamp is a delay that rises or falls.
	DelayRamp = yamlfile.Ramp[time.Duration]
)

// Delays is a delay that is not one steady time. It is a ramp, or else percentiles, each of which may ramp.
type Delays struct {
	DelayRamp `yaml:",inline"`
	P50       DelayRamp `yaml:"p50"`
	P90       DelayRamp `yaml:"p90"`
	P95       DelayRamp `yaml:"p95"`
	P99       DelayRamp `yaml:"p99"`
	Max       DelayRamp `yaml:"max"`
}

var percentileNames = []string{"p50", "p90", "p95", "p99", "max"}

func (d Delays) percentiles() []DelayRamp { return []DelayRamp{d.P50, d.P90, d.P95, d.P99, d.Max} }

func (d Delays) latencyAt(elapsed, span time.Duration) fault.Latency {
	at := func(r DelayRamp) time.Duration { return r.At(elapsed, span) }
	return fault.Latency{P50: at(d.P50), P90: at(d.P90), P95: at(d.P95), P99: at(d.P99), Max: at(d.Max)}
}

// Varies reports whether a fault has a ramp or percentiles.
func (f *Fault) Varies() bool {
	return f.Delays != Delays{} || f.RateRamp != RateRamp{} || f.ShareRamp != ShareRamp{}
}

// Span is how long a timed fault lasts or, if it never heals, for how much of the traffic.
func (s *Scenario) Span(f *Fault) time.Duration { return cmp.Or(f.For, s.Duration-f.At) }

// Level is a fault's strength at one moment. A call is delayed by Delay, plus a time drawn from Latency.
type Level struct {
	Rate    float64
	Share   Share
	Delay   time.Duration
	Latency fault.Latency
}

// Level is the fault's strength when some of its Scenario.Span has elapsed.
func (f *Fault) Level(elapsed, span time.Duration) Level {
	level := Level{Rate: f.Rate, Share: f.Share, Delay: f.Delay}
	if f.RateRamp != (RateRamp{}) {
		level.Rate = f.RateRamp.At(elapsed, span)
	}
	if f.ShareRamp != (ShareRamp{}) {
		level.Share = f.ShareRamp.At(elapsed, span)
	}
	if f.Delays != (Delays{}) {
		level.Delay, level.Latency = f.Delays.At(elapsed, span), f.Delays.latencyAt(elapsed, span)
	}
	return level
}

// DelayOf is the delay of one call, given a random hash of that call.
func (l Level) DelayOf(hash uint64) time.Duration { return l.Delay + l.Latency.Draw(hash) }

// SalesIn is how many sales a span of time holds, at a rate or, if there is one, along a ramp.
func SalesIn(span time.Duration, rate float64, ramp RateRamp) float64 {
	if ramp == (RateRamp{}) {
		return span.Seconds() * rate
	}
	rising := ramp.Length(span)
	return float64(rising.Seconds()*(ramp.From+ramp.To)/2) + float64((span-rising).Seconds()*ramp.To)
}

// variableDelays are the kinds whose delay can differ from call to call.
var variableDelays = []fault.Kind{fault.WalletLatency, fault.WalletLateLanding, fault.LedgerLatency, fault.FraudLatency, fault.NotifyLatency, fault.SinkLatency}

// minWalletRate is the least that the wallet can be limited to, in calls a second.
const minWalletRate = 0.001

// completeVarying checks a fault's ramps and percentiles, and sets its rate, share and delay to their peaks.
func (s *Scenario) completeVarying(f yamlfile.Field, planned *Fault) {
	span, onWallet := s.Span(planned), planned.Kind.Target() == fault.WalletRequests
	if planned.Varies() && planned.On != nil {
		f.Key("on").Errorf("cannot stand beside a ramp or percentiles")
	}
	if ramp := planned.RateRamp; ramp != (RateRamp{}) {
		least := 0.0
		if onWallet {
			least = minWalletRate
		}
		ramp.Check(f.Key("rate"), least, MaxRate, span)
		planned.Rate = ramp.Peak()
	}
	if ramp := planned.ShareRamp; ramp != (ShareRamp{}) {
		if !onWallet {
			f.Key("share").Errorf("can ramp only in a fault on the wallet's calls; give %s one share", planned.Kind)
		}
		ramp.Check(f.Key("share"), 0, 1, span)
		planned.Share = ramp.Peak()
	}
	if planned.Delays != (Delays{}) {
		if !slices.Contains(variableDelays, planned.Kind) {
			f.Key("delay").Errorf("can vary only in a latency or a late landing; give %s one time", planned.Kind)
		}
		planned.Delay = planned.Delays.check(f.Key("delay"), span)
	}
}

// check returns the longest delay that a call can get.
func (d Delays) check(f yamlfile.Field, span time.Duration) (longest time.Duration) {
	if d == (Delays{DelayRamp: d.DelayRamp}) {
		d.Check(f, 0, MaxDuration, span)
		return d.Peak()
	}
	if d.DelayRamp != (DelayRamp{}) {
		f.Errorf("is a ramp or percentiles, not both; a percentile can ramp, as in {p50: 40ms, p99: 200ms to 900ms over 2m}")
	}
	all, below := d.percentiles(), -1
	for i, ramp := range all {
		field := f.Key(percentileNames[i])
		if ramp == (DelayRamp{}) && !field.Written() {
			continue
		}
		ramp.Check(field, time.Microsecond, MaxDuration/2, span)
		// Two ramps are furthest apart at the start, or where one of them ends.
		for _, at := range []time.Duration{0, ramp.Length(span), all[max(below, 0)].Length(span)} {
			if below >= 0 && ramp.At(at, span) < all[below].At(at, span) {
				field.Errorf("must never be below %s", percentileNames[below])
			}
		}
		below = i
	}
	return fault.Latency{P50: d.P50.Peak(), P90: d.P90.Peak(), P95: d.P95.Peak(), P99: d.P99.Peak(), Max: d.Max.Peak()}.Longest()
}

// orRamp writes a ramp if there is one, and otherwise the steady value.
func orRamp[T ~int64 | ~float64](steady string, r yamlfile.Ramp[T], write func(T) string) string {
	if r == (yamlfile.Ramp[T]{}) {
		return steady
	}
	text := cmp.Or(write(r.From), "0") + " to " + cmp.Or(write(r.To), "0")
	if r.Over != 0 {
		text += " over " + duration(r.Over)
	}
	return text
}

func (d Delays) yaml(steady time.Duration) string {
	var entries []string
	for i, ramp := range d.percentiles() {
		text := orRamp("", ramp, yamlfile.Duration)
		if ramp.From == ramp.To && ramp.Over == 0 {
			text = duration(ramp.From)
		}
		entries = append(entries, percentileNames[i], text)
	}
	return cmp.Or(flow(entries...), orRamp(duration(steady), d.DelayRamp, yamlfile.Duration))
}
