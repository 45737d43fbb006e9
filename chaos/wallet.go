package chaos

import (
	"slices"
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/walletsim"
)

// WalletFault is the scenario's ith fault as the wallet takes it.
func WalletFault(i int, f scenarios.Fault) walletsim.Fault {
	// A kind that takes no share strikes every request.
	converted := walletsim.Fault{ID: i, Kind: string(f.Kind), Share: float64(f.Share), Operation: f.Operation, Delay: f.Delay, Rate: f.Rate}
	if f.Account != 0 {
		converted.Account = scenarios.AccountNo(f.Account)
	}
	return converted
}

// updateWallet gives the wallet the combined conditions of all active faults. Legacy systems stop when
// the traffic does.
func (f *faults) updateWallet() {
	f.walletMu.Lock()
	defer f.walletMu.Unlock()
	s := f.scenario
	conditions := walletsim.Conditions{LegacyMin: s.Traffic.Amount.Min, LegacyMax: s.Traffic.Amount.Max}
	if f.now() < s.Duration {
		conditions.LegacyRate, conditions.TopUpRate = s.Legacy.Rate, s.Legacy.TopUps
	}
	f.mu.Lock()
	active := slices.Clone(f.active)
	f.mu.Unlock()
	for i, planned := range s.Faults {
		level := planned.Level(f.now()-planned.At, s.Span(&planned))
		switch {
		case !active[i]:
		case planned.Kind.Target() == fault.WalletRequests:
			struck := WalletFault(i, planned)
			struck.Account = f.records[i].Account
			struck.Share, struck.Rate, struck.Delay, struck.Latency = float64(level.Share), level.Rate, level.Delay, level.Latency
			if level.Share == 0 && planned.Share > 0 { // Its ramp is at zero, which the wallet would take for all.
				continue
			}
			conditions.Faults = append(conditions.Faults, struck)
		case planned.Kind == fault.LegacyBurst:
			conditions.LegacyRate += level.Rate
		case planned.Kind == fault.WalletBlockAccount && planned.Account != 0:
			conditions.Blocked = append(conditions.Blocked, s.Account(planned.Account))
		case planned.Kind == fault.WalletBlockAccount:
			// The fault blocks a random share of the accounts, and at least one.
			order := faultRandom(s, i).Perm(s.Accounts.Count)
			for _, n := range order[:max(1, int(float64(planned.Share)*float64(len(order))))] {
				conditions.Blocked = append(conditions.Blocked, s.Account(n+1))
			}
		}
	}
	f.failOnError("setting the wallet's conditions", f.world.Wallet().Set(f.ctx, conditions))
}

// followRamps gives the wallet the level of the ith fault in small steps, for as long as that can change.
func (f *faults) followRamps(i int) {
	const steps, shortestStep = 200, 10 * time.Millisecond
	planned := &f.scenario.Faults[i]
	span := f.scenario.Span(planned)
	step := max(shortestStep, span/steps)
	for elapsed := step; elapsed < span+step && f.sleepUntil(planned.At+min(elapsed, span)+tieBreak(len(f.scenario.Faults)+i)); elapsed += step {
		f.updateWallet()
	}
}
