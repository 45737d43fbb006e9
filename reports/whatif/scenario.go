package whatif

import (
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

const (
	warmUpGap   = 5 * time.Millisecond // between warm-up sales
	warmUpPause = 5 * time.Second      // between the warm-up and the outage
	// recoveryTime is how long the run goes on after an outage, so that legacy debiters compete
	// with the stand-ins' debits until those are all posted.
	recoveryTime = 3 * time.Minute
)

// scenario stages a crowd for the whole service, with stand-in still off. amounts has each sale's.
// The scenario holds only the accounts that shop, and their part of
// the legacy debits: the others could change nothing, and there may be millions.
//
// An account qualifies for stand-in once the wallet has approved a sale on it.
// So each known account starts with a warm-up sale, whose amount also takes it
// from the common opening balance to its own.
func (a *Assumptions) scenario(c *crowd, amounts []int64, seed int) (s *scenarios.Scenario, warmUps int) {
	s = &scenarios.Scenario{Name: "what-if", Seed: uint64(seed), Accounts: scenarios.Accounts{Currency: a.Currency, Count: len(c.customers)}}
	_, largestSale := a.Baskets.span()
	s.Accounts.Balance = largestSale
	for _, customer := range c.customers {
		s.Accounts.Balance = max(s.Accounts.Balance, customer.opening+1)
	}
	for i, customer := range c.customers {
		if customer.known {
			s.Sales = append(s.Sales, scenarios.Sale{At: time.Duration(len(s.Sales)) * warmUpGap, Account: i + 1, Amount: s.Accounts.Balance - customer.opening})
		}
	}
	warmUps = len(s.Sales)
	start := time.Duration(warmUps)*warmUpGap + warmUpPause
	// Only the order of sales matters to the rule. Even gaps keep it from being changed by their latencies.
	spread := func(sales []sale, from, over time.Duration) {
		for i, sale := range sales {
			at := from + time.Duration((float64(i)+0.5)/float64(len(sales))*float64(over))
			s.Sales = append(s.Sales, scenarios.Sale{At: at, Account: int(sale.customer) + 1, Amount: amounts[sale.number]})
		}
	}
	spread(c.sales[:c.walletBack], start, c.length)
	spread(c.sales[c.walletBack:], start+c.length, c.lag)
	s.Duration = start + c.length + recoveryTime
	s.Faults = []scenarios.Fault{{Kind: fault.WalletOutage, At: start, For: c.length}}
	if a.Legacy.Rate > 0 {
		s.Traffic.Amount = scenarios.Range{Min: a.Legacy.Amount.Min.Minor, Max: a.Legacy.Amount.Max.Minor}
		s.Faults = append(s.Faults, scenarios.Fault{Kind: fault.LegacyBurst, At: start, Rate: a.Legacy.Rate * float64(len(c.customers)) / float64(a.Accounts)})
	}
	return s, warmUps
}
