package faulty

import (
	"cmp"
	"slices"
	"time"

	"safeledger/scenarios/fault"
	"safeledger/walletsim/internal/wire"
)

// Injector decides which faults strike each request. It has no lock and no clock of its own.
type Injector struct {
	seed      uint64
	faults    []Fault
	repeats   map[uint64]uint64     // by a request's hash, how often faults have been drawn for it
	busyUntil map[int]time.Duration // by the ID of a fault with a Rate, when its backlog will be gone
}

// Target is the request for which faults are drawn. One that names a hold by id has the hold's
// Account and Reference, if the hold is known.
type Target struct {
	Route                      wire.Route
	Account, Reference, HoldID string
}

// NewInjector returns an Injector without faults.
func NewInjector(seed uint64) *Injector {
	return &Injector{seed: seed, repeats: map[uint64]uint64{}, busyUntil: map[int]time.Duration{}}
}

// Set replaces the faults, which must be valid.
func (in *Injector) Set(faults []Fault) { in.faults = slices.Clone(faults) }

// Draw decides which faults strike a request that arrives at now, besides the forced ones. It
// uses a hash of the request and no shared random stream, so the outcome does not depend on
// which other requests were made, or in what order.
func (in *Injector) Draw(t Target, forced []Fault, now time.Duration) (e Effects) {
	if len(in.faults)+len(forced) == 0 {
		return e
	}
	request := wire.Hash(wire.Mix(in.seed, uint64(t.Route.Op())), t.Reference, t.HoldID)
	attempt := wire.Mix(request, in.repeats[request])
	in.repeats[request]++
	for _, f := range forced {
		e.add(f, t, wire.Mix(attempt, uint64(f.ID)))
	}
	for _, f := range in.faults {
		draw := wire.Mix(attempt, uint64(f.ID))
		if !f.appliesTo(t) || unitInterval(draw) >= cmp.Or(f.Share, 1) {
			continue
		}
		if f, applies := in.applyRate(f, now); applies {
			e.add(f, t, draw)
		}
	}
	return e
}

// appliesTo reports whether f can apply to the request. Whether it does is then drawn by its
// Share.
func (f Fault) appliesTo(t Target) bool {
	op := t.Route.Op()
	switch {
	case f.Operation != "" && f.Operation != op.String(), f.Account != "" && f.Account != t.Account:
		return false
	case f.kind() == fault.WalletForget:
		return op == wire.OpLookup && t.Route != wire.GetAccount
	case f.kind() == fault.WalletShortHolds:
		return op == wire.OpHold
	}
	return true
}

// unitInterval maps a hash evenly onto [0, 1), using the 53 bits that a float64 holds exactly.
func unitInterval(hash uint64) float64 { return float64(hash>>11) / (1 << 53) }

// maxQueueWait is how long a request may wait at a bottleneck. One that would wait longer gets
// 503 UNAVAILABLE.
const maxQueueWait = 5 * time.Second

// applyRate counts a request against the Rate of a rate limit or a bottleneck. It returns the
// fault to apply to the request, and whether there is one. Other kinds of fault are returned
// unchanged.
func (in *Injector) applyRate(f Fault, now time.Duration) (_ Fault, applies bool) {
	if !f.hasRate() {
		return f, true
	}
	// Each request takes serviceTime. The backlog is the time that earlier requests still need.
	serviceTime := time.Duration(float64(time.Second) / f.Rate)
	backlog := max(0, in.busyUntil[f.ID]-now)
	switch {
	case f.kind() == fault.WalletRateLimit && backlog > max(0, time.Second-serviceTime): // It admits a burst of one second's worth.
		return f, true
	case f.kind() == fault.WalletBottleneck && backlog > maxQueueWait:
		f.Kind = string(fault.WalletUnavailable)
		return f, true
	}
	f.Delay = backlog + serviceTime
	in.busyUntil[f.ID] = now + f.Delay
	return f, f.kind() == fault.WalletBottleneck
}
