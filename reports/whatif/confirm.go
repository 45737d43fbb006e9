package whatif

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"safeledger/chaos/sim"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/exposure"
)

// The whole service is over a thousand times slower than its rule, so it is given only this much.
const (
	confirmedOutages = 3      // the longest ones
	confirmedSales   = 15_000 // in one outage; a larger one is scaled down
	confirmedRate    = 100    // sales a second; likewise
	confirmedLegacy  = 500_000
)

// leastAgreement is the share of decisions on which the rule alone and the whole service must agree.
// Two sales that reach the service together may be decided in either order.
const leastAgreement = 0.99

// ViolationError ends a what-if: figures about a service that breaks an invariant mean nothing.
type ViolationError struct {
	Check   verdict.Check
	History *history.History
}

func (v *ViolationError) Error() string { return "the run broke the invariant " + v.Check.Name }

// Confirmation is one crowd, decided by the rule alone and by the whole service.
type Confirmation struct {
	Length        time.Duration
	Scale         int // One customer in so many took part, under that part of the global cap.
	Rule, Service Outcome
	// Decisions counts the sales made while the wallet was down, and Same those that both decided alike.
	Decisions, Same int
}

// confirm runs a setting through the whole service in the longest outages, and judges each run.
func (a *Assumptions) confirm(ctx context.Context, setting Setting) (all []Confirmation, err error) {
	lengths := slices.SortedFunc(slices.Values(a.Outages), func(x, y time.Duration) int { return cmp.Compare(y, x) })
	for i, length := range lengths[:min(len(lengths), confirmedOutages)] {
		c, err := a.confirmOne(ctx, setting, length, firstMeasuringSeed+i)
		if err != nil {
			return nil, fmt.Errorf("simulating an outage of %s with %+v: %w", length, setting, err)
		}
		all = append(all, c)
	}
	return all, nil
}

// scaledDown is one outage with as large a part of the customers as the whole service can be given.
func (a *Assumptions) scaledDown(length time.Duration) (small Assumptions, scale int) {
	legacyDebits := a.Legacy.Rate * min(float64(a.mostSales(length))/float64(a.Accounts), 1) * (length + recoveryTime).Seconds()
	by := math.Ceil(max(float64(a.mostSales(length))/confirmedSales, a.peakRate()/confirmedRate, legacyDebits/confirmedLegacy))
	small = *a
	// The busiest hour is the hardest test, and a quiet one might have no sales at all.
	small.Outages, small.SalesRate, small.SalesByHour = []time.Duration{length}, a.peakRate()/by, nil
	small.Accounts, small.Legacy.Rate = max(a.Accounts/int(by), 1), a.Legacy.Rate/by
	return small, int(by)
}

func (a *Assumptions) confirmOne(ctx context.Context, setting Setting, length time.Duration, seed int) (Confirmation, error) {
	small, scale := a.scaledDown(length)
	setting.GlobalCap = max(setting.GlobalCap/int64(scale), 1)
	small.Floors = []Amount{{Minor: setting.Floor}}
	var l lender
	l.meet(&small, 0, seed)
	c := Confirmation{Length: length, Scale: scale, Decisions: l.walletBack}
	if len(l.sales) == 0 {
		return c, nil
	}
	amounts, approved := make([]int64, len(l.sales)), make([]bool, len(l.sales))
	for i, s := range l.sales {
		amounts[i] = cmp.Or(s.amount, drainAmount(setting.Floor, setting.AccountCap, l.smallest))
	}
	l.decided = func(number int32, amount int64, yes bool) { amounts[number], approved[number] = amount, yes }
	c.Rule, _ = l.lend(setting)

	s, warmUps := small.scenario(&l.crowd, amounts, seed)
	s.Switches = setting.Switches(a.Currency)
	if err := s.Complete(); err != nil {
		return c, err
	}
	h, err := sim.Run(ctx, s, sim.Options{})
	if err != nil {
		return c, err
	}
	for _, check := range invariants.Judge(h) {
		if check.Verdict == verdict.Fail {
			return c, &ViolationError{check, h}
		}
	}
	for i := range h.Sales {
		answer := h.Sales[i].Decision()
		if n := h.Sales[i].Number - 1 - warmUps; n >= 0 && n < l.walletBack && answer != nil && answer.StandIn == approved[n] {
			c.Same++
		}
	}
	for _, b := range exposure.Books(&h.Ledger, exposure.Whole(h)) {
		// What is still outstanding at the end of the run counts as lost.
		c.Service = Outcome{AtStake: b.Approved.Amount + b.AllDeclined().Amount, Lost: b.Lost() + b.ByStatus[exposure.Outstanding].Amount,
			Saved: b.ByStatus[exposure.Recovered].Amount, SavedSales: b.ByStatus[exposure.Recovered].Count}
	}
	return c, nil
}
