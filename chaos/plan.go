package chaos

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// sale is a planned sale and its number, from 1.
type sale struct {
	scenarios.Sale
	number     int
	nthInScope int // from 1
}

// draw hashes the seed and some texts into a number, so that a choice does not depend on which others were made.
func draw(seed uint64, texts ...string) uint64 {
	for _, text := range texts {
		seed = rand.NewPCG(seed, xxhash.Sum64String(text)).Uint64()
	}
	return seed
}

// faultRandom is the random stream of the scenario's ith fault. Stream 0 is the traffic's.
func faultRandom(s *scenarios.Scenario, i int) *rand.Rand {
	return rand.New(rand.NewPCG(s.Seed, uint64(i+1)))
}

// plan lists every sale in order of time. The till faults act here, each from
// a random stream of its own, so that removing one leaves the rest as they were.
func plan(s *scenarios.Scenario, countStrikes func(i, times int)) []sale {
	var sales []sale
	for i, listed := range s.Sales {
		sales = append(sales, sale{Sale: listed, number: i + 1})
	}
	sales = appendTraffic(sales, s, rand.New(rand.NewPCG(s.Seed, 0)), 0, s.Duration, s.Traffic.Rate, s.Traffic.RateRamp)
	for i, f := range s.Faults {
		if f.Kind == fault.TillSurge {
			before := len(sales)
			sales = appendSurge(sales, s, f, faultRandom(s, i))
			countStrikes(i, len(sales)-before)
		}
	}
	// These faults come second, so that they also strike the sales of a surge.
	for i, f := range s.Faults {
		if f.Kind == fault.TillDoubleSubmit || f.Kind == fault.TillEarlyReversal {
			countStrikes(i, alterSales(sales, s, f, faultRandom(s, i)))
		}
	}
	inScope := make([]int, s.Tills.Scopes+1)
	for i := range sales {
		inScope[sales[i].Scope]++
		sales[i].nthInScope = inScope[sales[i].Scope]
	}
	slices.SortStableFunc(sales, func(a, b sale) int { return cmp.Compare(a.begins(), b.begins()) })
	return sales
}

// appendSurge appends the sales of a till.surge fault.
func appendSurge(sales []sale, s *scenarios.Scenario, f scenarios.Fault, random *rand.Rand) []sale {
	first := len(sales)
	sales = appendTraffic(sales, s, random, f.At, scheduledEnd(s, f), f.Rate, f.RateRamp)
	for i := first; i < len(sales); i++ {
		sales[i].Account = cmp.Or(f.Account, sales[i].Account)
	}
	return sales
}

// alterSales applies till.double-submit or till.early-reversal to its share of the sales that
// fall within the fault, and returns how many it altered.
func alterSales(sales []sale, s *scenarios.Scenario, f scenarios.Fault, random *rand.Rand) (altered int) {
	for i := range sales {
		planned := &sales[i]
		during := planned.At >= f.At && planned.At < scheduledEnd(s, f)
		if !during || random.Float64() >= float64(f.Share) {
			continue
		}
		altered++
		if f.Kind == fault.TillDoubleSubmit {
			planned.Double = true
		} else {
			planned.Reverse = earlyReversal(planned.At, random)
		}
	}
	return altered
}

// earlyReversal draws a Sale.Reverse from 20 ms before the sale to 10 ms after it, when the sale
// is still being decided. It never falls before the start of the run.
func earlyReversal(saleAt time.Duration, random *rand.Rand) time.Duration {
	const before, after = 20 * time.Millisecond, 10 * time.Millisecond
	offset := time.Duration(random.Int64N(int64(before+after))) - before
	// Setting the lowest bit keeps the result from being zero, which would mean no reversal.
	return max(-saleAt, offset) | 1
}

// ListSales replaces a scenario's traffic and till faults by exactly the sales
// that they plan, so that those can be taken out one by one.
func ListSales(s *scenarios.Scenario) {
	sales := plan(s, func(int, int) {})
	s.Traffic.Rate, s.Traffic.RateRamp, s.Traffic.Hot = 0, scenarios.RateRamp{}, scenarios.HotAccounts{}
	s.Sales = make([]scenarios.Sale, len(sales))
	for _, planned := range sales {
		s.Sales[planned.number-1] = planned.Sale
		s.Duration = max(s.Duration, planned.At)
	}
	s.Faults = slices.DeleteFunc(s.Faults, func(f scenarios.Fault) bool { return f.Kind.Target() == fault.Tills })
}

// begins is when the sale's till first acts.
func (s *sale) begins() time.Duration { return s.At + min(s.Reverse, 0) }

// appendTraffic cuts the time between from and to into slots of 1/rate seconds, and appends one sale at a
// random moment of each slot.
func appendTraffic(sales []sale, s *scenarios.Scenario, random *rand.Rand, from, to time.Duration, rate float64, ramp scenarios.RateRamp) []sale {
	count := int(scenarios.SalesIn(to-from, rate, ramp) + 0.5)
	sales = slices.Grow(sales, count)
	for slot := range count {
		amounts := s.Traffic.Amount
		next := scenarios.Sale{
			At:       min(to, from+time.Duration(secondsFor(float64(slot)+random.Float64(), to-from, rate, ramp)*float64(time.Second))),
			Account:  drawAccount(s, random),
			Amount:   amounts.Min + random.Int64N(amounts.Max-amounts.Min+1),
			Instance: 1 + random.IntN(s.Instances),
			Scope:    1 + len(sales)%s.Tills.Scopes,
		}
		if random.Float64() < float64(s.Traffic.Reversals) { // from 1 ms to 4 s later, evenly on a log scale
			next.Reverse = time.Duration((1 + random.Float64()) * float64(time.Millisecond<<random.IntN(12)))
		}
		sales = append(sales, sale{Sale: next, number: len(sales) + 1})
	}
	return sales
}

// secondsFor is how long it takes to make so many sales, at a rate or, if there is one, along a ramp.
func secondsFor(sales float64, span time.Duration, rate float64, ramp scenarios.RateRamp) float64 {
	if ramp == (scenarios.RateRamp{}) {
		return sales / rate
	}
	rising := ramp.Length(span)
	whileRising := scenarios.SalesIn(rising, rate, ramp)
	if sales >= whileRising && ramp.To == 0 {
		return rising.Seconds()
	} else if sales >= whileRising {
		return rising.Seconds() + (sales-whileRising)/ramp.To
	}
	// As with steady acceleration, the square of the rate grows evenly with the sales made.
	reached := math.Sqrt(max(0, float64(ramp.From*ramp.From)+2*sales*(ramp.To-ramp.From)/rising.Seconds()))
	return 2 * sales / max(ramp.From+reached, math.SmallestNonzeroFloat64)
}

func drawAccount(s *scenarios.Scenario, random *rand.Rand) int {
	hot := s.Traffic.Hot
	if hot.Count > 0 && random.Float64() < float64(hot.Share) {
		return 1 + random.IntN(hot.Count)
	}
	return 1 + hot.Count + random.IntN(s.Accounts.Count-hot.Count)
}

// scheduledEnd is when a timed fault is over.
func scheduledEnd(s *scenarios.Scenario, f scenarios.Fault) time.Duration {
	if f.Kind == fault.ServiceDisconnect || f.Kind == fault.ServiceUpgrade || f.Kind == fault.ServiceRollback {
		return f.At + time.Millisecond
	} else if f.For == 0 {
		return s.Duration
	}
	return f.At + f.For
}
