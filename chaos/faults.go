package chaos

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// faults starts and ends the scenario's faults, and records when each was on.
type faults struct {
	*run
	running  sync.WaitGroup
	walletMu sync.Mutex // makes the wallet receive its conditions in the order in which they were computed

	mu       sync.Mutex
	records  []history.Fault
	active   []bool       // whether each of the scenario's faults is on
	injected []bool       // whether the world has started each
	pending  int          // timed faults not yet over, and triggered ones under way
	lastEnd  history.Time // when the effects of the latest fault ended
	closed   bool         // set once triggers may no longer start a fault
}

func newFaults(r *run) *faults {
	f := &faults{run: r, active: make([]bool, len(r.scenario.Faults)), injected: make([]bool, len(r.scenario.Faults))}
	for _, planned := range r.scenario.Faults {
		record := history.Fault{Kind: planned.Kind, Instance: planned.Instance, Delay: planned.Delay, Operation: planned.Operation, Forever: planned.Forever}
		if planned.Account != 0 {
			record.Account = r.scenario.Account(planned.Account)
		}
		f.records = append(f.records, record)
	}
	return f
}

// schedule starts a goroutine for every timed fault.
func (f *faults) schedule() {
	f.updateWallet()
	f.running.Go(func() {
		if f.sleepUntil(f.scenario.Duration) {
			f.updateWallet()
		}
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, planned := range f.scenario.Faults {
		if planned.On != nil {
			continue
		}
		if target := planned.Kind.Target(); planned.Varies() && (target == fault.WalletRequests || target == fault.Accounts) {
			f.running.Go(func() { f.followRamps(i) })
		}
		f.pending++
		f.running.Go(func() {
			if f.sleepUntil(planned.At + tieBreak(i)) {
				end := f.begin(i, planned)
				f.endAt(scheduledEnd(f.scenario, planned)+tieBreak(i), i, end)
			}
		})
	}
}

// tieBreak is how much later than planned the ith fault starts and ends, so that faults planned
// for the same moment act in the order listed.
func tieBreak(i int) time.Duration { return time.Duration(i+1) * time.Nanosecond }

// trigger implements Setup.Trigger.
func (f *faults) trigger(i, instance int) (thisCallOnly bool) {
	planned := f.scenario.Faults[i]
	if planned.Kind.Target() == fault.Instance {
		planned.Instance = instance
	}
	thisCallOnly = planned.For == 0 && planned.Kind.Target() != fault.Accounts && planned.Kind.Target() != fault.Holds

	f.mu.Lock()
	if f.closed {
		f.mu.Unlock()
		return false
	}
	now := f.now()
	if thisCallOnly {
		record := &f.records[i]
		record.Window = history.Window{From: now, To: now + planned.Delay}
		record.Instance = instance
		f.lastEnd = max(f.lastEnd, record.To)
		f.mu.Unlock()
		return true
	}
	f.pending++
	f.mu.Unlock()

	planned.At = now
	end := f.begin(i, planned)
	f.running.Go(func() {
		f.endAt(max(now+time.Millisecond, scheduledEnd(f.scenario, planned))+tieBreak(i), i, end)
	})
	return false
}

// begin starts a fault and returns the function that ends it, or nil if the fault is over at once.
func (f *faults) begin(i int, planned scenarios.Fault) (end func()) {
	f.mu.Lock()
	f.active[i] = true
	f.records[i].From = f.now()
	f.records[i].Instance = planned.Instance
	f.mu.Unlock()
	switch planned.Kind.Target() {
	case fault.WalletRequests: // The wallet's journal counts the strikes.
		f.updateWallet()
		return f.updateWallet
	case fault.Accounts:
		f.updateWallet()
		f.countStrikes(i, 1)
		return f.updateWallet
	case fault.Holds:
		expired, err := f.world.Wallet().ExpireHolds(f.ctx)
		f.failOnError("expiring holds", err)
		f.countStrikes(i, expired)
	case fault.Switches:
		f.tryImproperSwitch(i)
		f.failOnError("setting switches", f.retryLedger(func() error {
			return f.world.Desk().SetSwitches(f.ctx, planned.Set)
		}))
		f.countStrikes(i, 1)
	case fault.Operator:
		f.operate(i, planned)
	case fault.Tills, fault.Neighbour: // The plan and the neighbours do these.
		return func() {}
	case fault.Clock: // The world was built with it.
		f.countStrikes(i, 1)
	case fault.WalletLink, fault.NeighbourLink, fault.Ledger, fault.Instance:
		heal, err := f.world.Inject(f.ctx, i, planned)
		f.failOnError("injecting "+string(planned.Kind), err)
		if err == nil {
			f.injected[i] = true
			return func() {
				if f.failOnError("healing "+string(planned.Kind), heal(context.WithoutCancel(f.ctx))); planned.Kind.Can(fault.LosesCommits) {
					f.history.Recovery.ServingAt = f.now()
					f.tills.repeatAfterRecovery()
				}
			}
		}
	}
	return nil
}

// endAt waits until at, ends the ith fault and records that. With a nil end it does not wait.
// A fault that lasts for ever stays on, and counts as no obstacle to rest.
func (f *faults) endAt(at history.Time, i int, end func()) {
	forever := f.scenario.Faults[i].Forever
	if forever {
		end = nil
	}
	if end != nil && !f.sleepUntil(at) {
		return
	}
	f.mu.Lock()
	f.active[i] = forever
	f.mu.Unlock()
	if end != nil {
		end()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending--
	record := &f.records[i]
	record.To = f.now()
	f.lastEnd = max(f.lastEnd, record.To)
	if record.Kind == fault.LedgerLatency {
		f.lastEnd = max(f.lastEnd, record.To+record.Delay) // A delayed statement may still be on its way.
	}
}

// countStrikes records that the ith fault took effect so many more times.
func (f *faults) countStrikes(i, times int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.records[i].Fired += times
}

// onNeighbour lists the active faults that strike a neighbour's requests about a payment.
func (f *faults) onNeighbour(neighbour, paymentID string) (struck []int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, active := range f.active {
		if !active {
			continue
		}
		planned := &f.scenario.Faults[i]
		definition, _ := planned.Kind.Definition()
		if definition.With == neighbour && float64(draw(f.scenario.Seed+uint64(i), paymentID))/math.MaxUint64 <= float64(cmp.Or(planned.Share, 1)) {
			struck = append(struck, i)
		}
	}
	return struck
}

// healed reports whether no fault is on or to come, and since when.
func (f *faults) healed() (since history.Time, healed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lastEnd, f.pending == 0
}

// finish stops triggers from starting faults, and waits for the faults under way to end.
func (f *faults) finish() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	f.running.Wait()
}
