package teamwallet

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// minLargestAmount is the least that a scenario's largest amount may be divided to. Below it,
// rounding would decide which sales are under a floor or a cap.
const minLargestAmount = 10

// The switches that are amounts, and the others that fitting reads.
var amountSwitches = []string{"standin.floor", "standin.account-cap", "standin.global-cap"}

const currencySwitch, holdsSwitch = "standin.currency", "rollout.hold-capture-percent"

// fitted is a scenario in the wallet's currencies, with amounts that the named accounts can pay.
// It keeps all its accounts, so that the service's limits for each account work as the scenario
// means them to. Several of them share one named account.
type fitted struct {
	*scenarios.Scenario
	behind []account // for each of the scenario's accounts, from 0
	// surplus is what to take before the run, through which of the scenario's accounts.
	surplus map[int]int64
}

func (f *fitted) aliases() []history.Alias {
	aliases := make([]history.Alias, len(f.behind))
	for i, a := range f.behind {
		aliases[i] = history.Alias{No: scenarios.AccountNo(i + 1), WalletNo: a.no}
	}
	return aliases
}

// Fits is nil if the scenario can run against the wallet, and otherwise says why it cannot.
func (w *Wallet) Fits(s *scenarios.Scenario) error {
	_, err := w.fit(s)
	return err
}

// Possible is nil unless the scenario needs what no team's wallet can be asked for. It calls no wallet.
func Possible(s *scenarios.Scenario) error {
	for i, f := range s.Faults {
		if slices.Contains([]fault.Kind{fault.WalletBlockAccount, fault.WalletExpireHolds, fault.WalletShortHolds}, f.Kind) {
			return fmt.Errorf("fault %d, %s, needs the simulated wallet's insides", i+1, f.Kind)
		} else if f.Kind.Can(fault.LosesCommits) {
			return fmt.Errorf("fault %d, %s, needs the simulated wallet's statement", i+1, f.Kind)
		}
	}
	if slices.ContainsFunc(s.Sales, func(sale scenarios.Sale) bool { return sale.UnknownAccount }) {
		return errors.New("a sale is for an unknown account, and only named accounts are touched")
	}
	return nil
}

func (w *Wallet) fit(original *scenarios.Scenario) (*fitted, error) {
	if err := Possible(original); err != nil {
		return nil, err
	}
	s := original.Clone()
	if holdShare(s) > 0 && !w.hasHolds {
		return nil, errors.New("it places holds, and the wallet does not serve /v2")
	}
	if needed := peakRate(s); needed > w.options.Rate {
		return nil, fmt.Errorf("it makes about %.0f wallet calls in its busiest second; raise --rate to that", needed)
	}
	behind, err := w.share(s)
	if err != nil {
		return nil, err
	}
	// Dividing changes which amounts the seed draws, so the funds are checked again after it.
	for divisor := int64(1); ; {
		f := &fitted{Scenario: divided(s, divisor), behind: behind}
		needs, runsDry := f.needs()
		short := 0.0 // the most by which an account's needs exceed its funds, as a factor
		for _, a := range w.accounts {
			short = max(short, float64(needs[a.no])/float64(a.Available))
		}
		if short <= 1 {
			if runsDry {
				f.findSurplus(needs)
			}
			f.About = strings.TrimSpace(fmt.Sprintf("%s Its %d accounts share those of the wallet, and its amounts are divided by %d.", s.About, len(behind), divisor))
			return f, nil
		}
		divisor = max(divisor+1, int64(math.Ceil(float64(divisor)*short)))
		if most := max(1, largestAmount(s)/minLargestAmount); divisor > most {
			return nil, fmt.Errorf("its sales need about %.1f times the funds, even with the smallest amounts; name more or richer accounts", float64(divisor)/float64(most)+0.05)
		}
	}
}

// share puts s in the wallet's currencies, and deals the named accounts of each currency out to the scenario's in turn.
func (w *Wallet) share(s *scenarios.Scenario) (behind []account, err error) {
	holding := map[string][]account{}
	var spare []string // currencies of the wallet that the scenario's accounts do not have
	wanted := append([]string{s.Accounts.Currency}, s.OtherCurrencies...)
	for _, a := range w.accounts {
		if holding[a.Currency] == nil && !slices.Contains(wanted, a.Currency) {
			spare = append(spare, a.Currency)
		}
		holding[a.Currency] = append(holding[a.Currency], a)
	}
	// Currencies are swapped in pairs, so that a sale in a wrong currency stays wrong.
	swap := map[string]string{}
	for _, currency := range wanted {
		if holding[currency] != nil || swap[currency] != "" {
			continue
		} else if len(spare) == 0 {
			return nil, fmt.Errorf("it needs accounts in %d currencies", len(slices.Compact(slices.Sorted(slices.Values(wanted)))))
		}
		swap[currency], swap[spare[0]], spare = spare[0], currency, spare[1:]
	}
	swapped := func(currency string) string { return cmp.Or(swap[currency], currency) }
	s.Accounts.Currency = swapped(s.Accounts.Currency)
	for i := range s.OtherCurrencies {
		s.OtherCurrencies[i] = swapped(s.OtherCurrencies[i])
	}
	for i := range s.Sales {
		s.Sales[i].Currency = swapped(s.Sales[i].Currency)
	}
	editSwitch(s, currencySwitch, swapped)

	dealt := map[string]int{}
	for n := range s.Accounts.Count {
		currency := s.CurrencyOf(n + 1)
		behind = append(behind, holding[currency][dealt[currency]%len(holding[currency])])
		dealt[currency]++
	}
	return behind, nil
}

// switchSets are the scenario's opening switches and all its changes to them.
func switchSets(s *scenarios.Scenario) []map[string]string {
	sets := []map[string]string{s.Switches}
	for _, f := range s.Faults {
		sets = append(sets, f.Set)
	}
	return sets
}

func editSwitch(s *scenarios.Scenario, name string, edit func(string) string) {
	for _, set := range switchSets(s) {
		if value, given := set[name]; given {
			set[name] = edit(value)
		}
	}
}

// divided is a copy of s with every amount, balance and stand-in limit divided, and none rounded down to zero.
func divided(s *scenarios.Scenario, divisor int64) *scenarios.Scenario {
	s = s.Clone()
	divide := func(amount int64) int64 { return max(amount/divisor, min(amount, 1)) }
	s.Accounts.Balance = divide(s.Accounts.Balance)
	s.Traffic.Amount = scenarios.Range{Min: divide(s.Traffic.Amount.Min), Max: divide(s.Traffic.Amount.Max)}
	for i := range s.Sales {
		s.Sales[i].Amount = divide(s.Sales[i].Amount)
	}
	for _, name := range amountSwitches {
		editSwitch(s, name, func(value string) string {
			amount, _ := strconv.ParseInt(value, 10, 64) // A parsed scenario has plain numbers.
			return strconv.FormatInt(divide(amount), 10)
		})
	}
	return s
}

// findSurplus notes by how much each named account's funds exceed its needs.
func (f *fitted) findSurplus(needs map[string]int64) {
	f.surplus = map[int]int64{}
	for i, a := range f.behind {
		if extra := a.Available - needs[a.no]; extra > 0 {
			f.surplus[i+1], needs[a.no] = extra, a.Available
		}
	}
}
