package teamwallet

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"safeledger/chaos"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// plannedSales lists the sales of the scenario's traffic and of its till faults.
func plannedSales(s *scenarios.Scenario) []scenarios.Sale {
	s = s.Clone()
	chaos.ListSales(s)
	return s.Sales
}

func largestAmount(s *scenarios.Scenario) (largest int64) {
	for _, sale := range plannedSales(s) {
		largest = max(largest, sale.Amount)
	}
	return largest
}

// needs is what each named account must have to pay what the scenario's accounts on it could. Each
// of those needs its sales and its share of the legacy debits, or its balance if that is less: then it runs dry.
func (f *fitted) needs() (byAccount map[string]int64, runsDry bool) {
	legacyDebits := f.Legacy.Rate * f.Duration.Seconds()
	for _, planned := range f.Faults {
		if planned.Kind == fault.LegacyBurst {
			legacyDebits += planned.Rate * cmp.Or(planned.For, f.Duration-planned.At).Seconds()
		}
	}
	meanAmount := float64(f.Traffic.Amount.Min+f.Traffic.Amount.Max) / 2
	spent := slices.Repeat([]int64{int64(legacyDebits * meanAmount / float64(len(f.behind)))}, len(f.behind))
	for _, sale := range plannedSales(f.Scenario) {
		spent[sale.Account-1] += sale.Amount
	}
	byAccount = map[string]int64{}
	for i, a := range f.behind {
		byAccount[a.no] += min(spent[i], f.Accounts.Balance)
		runsDry = runsDry || spent[i] > f.Accounts.Balance
	}
	return byAccount, runsDry
}

// holdShare is the greatest share of sales that the scenario ever routes to holds.
func holdShare(s *scenarios.Scenario) (share float64) {
	for _, set := range switchSets(s) {
		percent, _ := strconv.Atoi(set[holdsSwitch]) // It is zero if it is not set.
		share = max(share, float64(percent)/100)
	}
	return share
}

// peakRate estimates the wallet calls of the scenario's busiest second: a debit or a hold for each
// sale, a capture for each hold, a refund for each reversal, and the legacy movements.
func peakRate(s *scenarios.Scenario) (peak float64) {
	on := func(f scenarios.Fault, at time.Duration) bool { return at >= f.At && (f.For == 0 || at < f.At+f.For) }
	calls, perSale := map[time.Duration]float64{}, 1+holdShare(s)
	for _, sale := range plannedSales(s) {
		second := sale.At.Truncate(time.Second)
		if !slices.ContainsFunc(s.Faults, func(f scenarios.Fault) bool { return f.Kind == fault.WalletOutage && f.Instance == 0 && on(f, sale.At) }) {
			calls[second] += perSale
		}
		if sale.Reverse != 0 {
			calls[(sale.At+sale.Reverse).Truncate(time.Second)]++
		}
	}
	for _, n := range calls {
		peak = max(peak, n)
	}
	for _, f := range s.Faults {
		if f.Kind == fault.LegacyBurst {
			peak += f.Rate
		}
	}
	return math.Ceil(peak + s.Legacy.Rate + s.Legacy.TopUps)
}
