package chaos

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/walletsim"
)

// faults starts and ends the scenario's faults, and records when each was on.
type faults struct {
	*run
	running sync.WaitGroup
	telling sync.Mutex // keeps the wallet's conditions in the order that they were made

	mu      sync.Mutex
	records []history.Fault
	on      []bool
	pending int          // timed faults not yet over, and triggered ones under way
	lastEnd history.Time // when the last one stopped mattering
	closed  bool         // no trigger fires any more
}

func newFaults(r *run) *faults {
	f := &faults{run: r, on: make([]bool, len(r.scenario.Faults))}
	for _, planned := range r.scenario.Faults {
		f.records = append(f.records, history.Fault{Kind: planned.Kind, Instance: planned.Instance, Delay: planned.Delay})
	}
	return f
}

// schedule sets every timed fault going. Each keeps a nanosecond of its own,
// so that faults planned for the same moment act in the order listed.
func (f *faults) schedule() {
	f.tellWallet()
	f.running.Go(func() {
		if f.sleepUntil(f.scenario.Duration) {
			f.tellWallet()
		}
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, planned := range f.scenario.Faults {
		if planned.On != nil {
			continue
		}
		f.pending++
		f.running.Go(func() {
			if own := time.Duration(i + 1); f.sleepUntil(planned.At + own) {
				f.endAt(scheduledEnd(f.scenario, planned)+own, i, f.begin(i, planned))
			}
		})
	}
}

// trigger implements Setup.Trigger.
func (f *faults) trigger(i, instance int) (thisCallOnly bool) {
	planned := f.scenario.Faults[i]
	if planned.Kind.Target() == fault.Instance {
		planned.Instance = instance
	}
	f.mu.Lock()
	now, closed := f.now(), f.closed
	thisCallOnly = planned.For == 0 && planned.Kind.Target() != fault.Accounts && planned.Kind.Target() != fault.Holds
	if !closed && thisCallOnly {
		f.records[i].Window, f.records[i].Instance, f.records[i].Fired = history.Window{From: now, To: now + planned.Delay}, instance, 1
		f.lastEnd = max(f.lastEnd, now+planned.Delay)
	} else if !closed {
		f.pending++
	}
	f.mu.Unlock()
	if !closed && !thisCallOnly {
		planned.At = now
		end := f.begin(i, planned)
		f.running.Go(func() {
			f.endAt(max(now+time.Millisecond, scheduledEnd(f.scenario, planned))+time.Duration(i+1), i, end)
		})
	}
	return thisCallOnly && !closed
}

// begin carries a fault out and returns what ends it: nil if it is over already.
func (f *faults) begin(i int, planned scenarios.Fault) (end func()) {
	f.mu.Lock()
	f.on[i], f.records[i].From, f.records[i].Instance = true, f.now(), planned.Instance
	f.mu.Unlock()
	switch planned.Kind.Target() {
	case fault.WalletRequests: // The wallet's journal counts the strikes.
		f.tellWallet()
		return f.tellWallet
	case fault.Accounts:
		f.tellWallet()
		f.struck(i, 1)
		return f.tellWallet
	case fault.Holds:
		expired, err := f.world.Wallet().ExpireHolds(f.ctx)
		f.must("expiring holds", err)
		f.struck(i, expired)
	case fault.Switches:
		f.must("setting switches", f.patiently(func() error {
			return f.world.Ledger().SetSwitches(f.ctx, planned.Set, "ledgerlab", "a step of the scenario")
		}))
		f.struck(i, 1)
	case fault.Tills, fault.Neighbour: // The plan and the neighbours do these, and count their own strikes.
		return func() {}
	case fault.Clock: // The world was built with it.
		f.struck(i, 1)
	case fault.WalletLink, fault.Ledger, fault.Instance:
		heal, err := f.world.Inject(f.ctx, planned)
		if f.must("injecting "+string(planned.Kind), err); err == nil {
			f.struck(i, 1)
			return func() { f.must("healing "+string(planned.Kind), heal(context.WithoutCancel(f.ctx))) }
		}
	}
	return nil
}

func (f *faults) endAt(at history.Time, i int, end func()) {
	if end != nil && !f.sleepUntil(at) {
		return
	}
	f.mu.Lock()
	f.on[i] = false
	f.mu.Unlock()
	if end != nil {
		end()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending--
	record := &f.records[i]
	record.To = f.now()
	if f.lastEnd = max(f.lastEnd, record.To); record.Kind == fault.LedgerLatency {
		f.lastEnd = max(f.lastEnd, record.To+record.Delay) // a statement may still be on its way
	}
}

func (f *faults) struck(i, times int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.records[i].Fired += times
}

// meet has a neighbour's request meet the faults of a kind that are on.
func (f *faults) meet(kind fault.Kind) (delay time.Duration, struck bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range f.on {
		if planned := &f.scenario.Faults[i]; f.on[i] && planned.Kind == kind {
			f.records[i].Fired++
			delay, struck = max(delay, planned.Delay), true
		}
	}
	return delay, struck
}

// healed reports whether no fault is on or to come, and since when.
func (f *faults) healed() (since history.Time, healed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lastEnd, f.pending == 0
}

func (f *faults) finish() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	f.running.Wait()
}

// WalletFault is the scenario's ith fault as the wallet takes it.
func WalletFault(i int, f scenarios.Fault) walletsim.Fault {
	// A kind that takes no share strikes every request.
	converted := walletsim.Fault{ID: i, Kind: string(f.Kind), Share: cmp.Or(float64(f.Share), 1), Operation: f.Operation, Delay: f.Delay, Rate: f.Rate}
	if f.Account != 0 {
		converted.Account = scenarios.AccountNo(f.Account)
	}
	return converted
}

// tellWallet gives the wallet the sum of the faults that are on. Legacy systems stop with the traffic.
func (f *faults) tellWallet() {
	f.telling.Lock()
	defer f.telling.Unlock()
	s := f.scenario
	conditions := walletsim.Conditions{LegacyMin: s.Traffic.Amount.Min, LegacyMax: s.Traffic.Amount.Max}
	if f.now() < s.Duration {
		conditions.LegacyRate, conditions.TopUpRate = s.Legacy.Rate, s.Legacy.TopUps
	}
	f.mu.Lock()
	on := slices.Clone(f.on)
	f.mu.Unlock()
	for i, planned := range s.Faults {
		switch {
		case !on[i]:
		case planned.Kind.Target() == fault.WalletRequests:
			conditions.Faults = append(conditions.Faults, WalletFault(i, planned))
		case planned.Kind == fault.LegacyBurst:
			conditions.LegacyRate += planned.Rate
		case planned.Kind == fault.WalletBlockAccount && planned.Account != 0:
			conditions.Blocked = append(conditions.Blocked, scenarios.AccountNo(planned.Account))
		case planned.Kind == fault.WalletBlockAccount:
			order := rand.New(rand.NewPCG(s.Seed, uint64(i+1))).Perm(s.Accounts.Count)
			for _, n := range order[:max(1, int(float64(planned.Share)*float64(len(order))))] {
				conditions.Blocked = append(conditions.Blocked, scenarios.AccountNo(n+1))
			}
		}
	}
	f.must("setting the wallet's conditions", f.world.Wallet().Set(f.ctx, conditions))
}
