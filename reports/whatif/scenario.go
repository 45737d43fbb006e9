package whatif

import (
	"math"
	"math/rand/v2"
	"time"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

const (
	warmUpGap   = 5 * time.Millisecond // between warm-up sales
	warmUpPause = 5 * time.Second      // between the warm-up and the outage
	// standInTail is how long sales go on after an outage. It covers the breaker's longest open
	// time, during which sales are still approved in stand-in.
	standInTail = time.Minute
	// recoveryTime is how long the run goes on after an outage, so that legacy debiters compete
	// with the stand-ins' debits until those are all posted.
	recoveryTime = 3 * time.Minute
)

func (a *Assumptions) salesIn(outage time.Duration) int {
	return int(math.Ceil(a.SalesRate * (outage + standInTail).Seconds()))
}

// legacyRate is the part of the legacy debits that falls on some of the accounts.
func (a *Assumptions) legacyRate(accounts int) float64 {
	return a.Legacy.Rate * (float64(accounts) / float64(max(a.Accounts, 1)))
}

// scenario is one outage under one seed, with stand-in still off. It holds only
// the accounts that shop, and their part of the legacy debits: the others could
// change nothing, and there may be millions.
//
// An account qualifies for stand-in once the wallet has approved a sale on it.
// So each known account starts with a warm-up sale, whose amount also takes it
// from the common opening balance to its own.
func (a *Assumptions) scenario(outage, seed int) *scenarios.Scenario {
	random := rand.New(rand.NewPCG(uint64(seed), uint64(outage))) //nolint:gosec // seeded on purpose
	length := a.Outages[outage]
	s := &scenarios.Scenario{Name: "what-if", Seed: uint64(seed), Accounts: scenarios.Accounts{Currency: a.Currency}}
	for _, band := range a.Balances {
		s.Accounts.Balance = max(s.Accounts.Balance, band.Max+1)
	}
	numbers := map[int]int{} // each customer's account number, from 1 in order of first sale
	sales := make([]scenarios.Sale, a.salesIn(length))
	for i := range sales {
		customer := random.IntN(a.Accounts)
		if numbers[customer] == 0 {
			numbers[customer] = len(numbers) + 1
			balance := a.Balances.draw(random)
			if known := random.Float64() < float64(a.KnownAccounts); known {
				s.Sales = append(s.Sales, scenarios.Sale{At: time.Duration(len(s.Sales)) * warmUpGap, Account: numbers[customer], Amount: s.Accounts.Balance - balance})
			}
		}
		at := time.Duration((float64(i) + random.Float64()) / float64(len(sales)) * float64(length+standInTail))
		sales[i] = scenarios.Sale{At: at.Truncate(time.Millisecond), Account: numbers[customer], Amount: a.Baskets.draw(random)}
	}
	start := time.Duration(len(s.Sales))*warmUpGap + warmUpPause
	for _, sale := range sales {
		sale.At += start
		s.Sales = append(s.Sales, sale)
	}
	s.Accounts.Count = len(numbers)
	s.Duration = start + length + recoveryTime
	s.Faults = []scenarios.Fault{{Kind: fault.WalletOutage, At: start, For: length}}
	if a.Legacy.Rate > 0 {
		s.Traffic.Amount = a.Legacy.Amount
		s.Faults = append(s.Faults, scenarios.Fault{Kind: fault.LegacyBurst, At: start, Rate: a.legacyRate(len(numbers))})
	}
	return s
}

func (bands Bands) draw(random *rand.Rand) int64 {
	left := random.Float64()
	chosen := bands[len(bands)-1]
	for _, band := range bands {
		left -= float64(band.Share)
		if left < 0 {
			chosen = band
			break
		}
	}
	return chosen.Min + random.Int64N(chosen.Max-chosen.Min+1)
}
