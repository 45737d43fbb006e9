package whatif

import (
	"math"
	"math/rand/v2"
	"time"

	"safeledger/scenarios"
)

const (
	// repeatWindow is how recently a repeat customer has bought.
	repeatWindow = 10 * time.Minute
	// drainEvery is the time between a drainer's sales.
	drainEvery = 30 * time.Second
	// largestBalance leaves room for the warm-up sale of a scenario.
	largestBalance = scenarios.MaxAmount - 1
)

// These follow the service's default breaker. It opens after so many failed calls, and then tries
// the wallet again after rests that double from the first to the longest.
const (
	failuresToOpen = 50
	firstRest      = 5 * time.Second
	longestRest    = time.Minute
)

// crowd is the customers and sales of one outage under one seed. It is the same for every setting,
// so that settings differ by their limits and not by chance. Drawing again reuses its memory.
type crowd struct {
	customers []customer // in order of their first sale
	sales     []sale     // in order of time

	length time.Duration // of the outage
	// lag is the longest that the service may take to notice that the wallet is back. The sales go on for as long.
	lag time.Duration
	// These count the sales that come before three moments: the wallet is back, the workers collect
	// the debts, and the tills' sales go to the wallet again. The last two come in either order.
	walletBack, workersBack, tillsBack int

	atStake int64 // the ordinary sales that find the wallet unavailable

	buyers []int32    // the customer of each ordinary sale
	drains []drainTry // in order of time
}

type customer struct {
	opening int64 // the balance when the outage starts
	left    int64 // what other systems have left of it when we collect
	known   bool
	drainer bool
}

type sale struct {
	amount   int64 // 0 for a drainer's try, whose amount depends on the limits
	customer int32
	number   int32 // its place in crowd.sales
}

type drainTry struct {
	at       float64 // seconds into the outage
	customer int32
	left     int32 // tries, this one included
}

// draw fills the crowd for an outage of a given length.
func (c *crowd) draw(a *Assumptions, length time.Duration, random *rand.Rand) {
	rate := a.rateDuring(length, random)
	*c = crowd{customers: c.customers[:0], sales: c.sales[:0], buyers: c.buyers[:0], drains: c.drains[:0], length: length}
	if open := length.Seconds() - failuresToOpen/rate; open > 0 {
		c.lag = min(longestRest, firstRest+time.Duration(open*float64(time.Second)))
	}
	end, lag := length.Seconds(), c.lag.Seconds()
	tillsBack, workersBack := end, end
	if lag > 0 {
		// The workers' breaker opens almost at once, so it runs ahead of the tills' through the same rests.
		tillsLate, lead := lag*random.Float64(), math.Mod(failuresToOpen/rate, lag)
		tillsBack, workersBack = end+tillsLate, end+math.Mod(tillsLate-lead+lag, lag)
	}
	add := func(at float64, customer int32, amount int64) {
		c.sales = append(c.sales, sale{amount, customer, int32(len(c.sales))})
		if at < end {
			c.walletBack = len(c.sales)
		}
		if at < workersBack {
			c.workersBack = len(c.sales)
		}
		if at < tillsBack {
			c.tillsBack, c.atStake = len(c.sales), c.atStake+amount
		}
	}
	nextDrain := 0
	drainUntil := func(at float64) {
		for ; nextDrain < len(c.drains) && c.drains[nextDrain].at < at; nextDrain++ {
			try := c.drains[nextDrain]
			add(try.at, try.customer, 0)
			c.planDrain(try.at, try.customer, try.left-1)
		}
	}
	recentSales := max(int(rate*repeatWindow.Seconds()), 1)
	for slot := random.Float64(); slot < rate*(end+lag); slot++ {
		at := slot / rate
		drainUntil(at)
		buyer := c.drawBuyer(a, recentSales, random)
		if int(buyer) == len(c.customers) {
			c.customers = append(c.customers, a.drawCustomer(workersBack, random))
			if c.customers[buyer].drainer {
				c.planDrain(at, buyer, int32(a.DrainSales))
			}
		}
		c.buyers = append(c.buyers, buyer)
		add(at, buyer, a.Baskets.draw(random))
	}
	drainUntil(end + lag)
}

func (c *crowd) planDrain(after float64, customer, tries int32) {
	if tries > 0 {
		c.drains = append(c.drains, drainTry{after + drainEvery.Seconds(), customer, tries})
	}
}

// drawBuyer picks a sale's customer. One who has not shopped yet gets the next number. Accounts are
// all alike until they shop, so the first numbers can stand for those that have.
func (c *crowd) drawBuyer(a *Assumptions, recentSales int, random *rand.Rand) int32 {
	if a.RepeatCustomers > 0 && random.Float64() < float64(a.RepeatCustomers) {
		// An earlier sale that was made before the outage has a customer who is new to this crowd.
		if earlier := len(c.buyers) - 1 - random.IntN(recentSales); earlier >= 0 {
			return c.buyers[earlier]
		}
	}
	return int32(min(random.IntN(a.Accounts), len(c.customers)))
}

// drawCustomer draws an account, and the legacy debits that it meets until we collect, so many seconds into the outage.
func (a *Assumptions) drawCustomer(collectedAt float64, random *rand.Rand) (c customer) {
	if c.known = random.Float64() < float64(a.KnownAccounts); !c.known {
		return c
	}
	switch c.drainer = random.Float64() < float64(a.Drainers); {
	case c.drainer:
		return c
	case len(a.Balances) > 0:
		c.opening = a.Balances.draw(random)
	case random.Float64() >= float64(a.LossRate):
		c.opening = largestBalance
	}
	c.left = c.opening
	if expected := a.Legacy.Rate / float64(a.Accounts) * collectedAt; expected > 0 {
		for reached := random.ExpFloat64(); reached < expected && c.left >= a.Legacy.Amount.Min.Minor; reached += random.ExpFloat64() {
			if debit := a.Legacy.Amount.draw(random); debit <= c.left {
				c.left -= debit
			}
		}
	}
	return c
}

// rateDuring is the mean sales a second of an outage that starts at a random time of day.
func (a *Assumptions) rateDuring(length time.Duration, random *rand.Rand) float64 {
	if len(a.SalesByHour) == 0 {
		return a.SalesRate
	}
	start := hoursPerDay * random.Float64()
	end, sum := start+length.Hours(), 0.0
	for hour := int(start); float64(hour) < end; hour++ {
		sum += a.SalesByHour[hour%hoursPerDay] * (min(float64(hour+1), end) - max(float64(hour), start))
	}
	return sum / length.Hours()
}

func (bands Bands) draw(random *rand.Rand) int64 {
	left := random.Float64()
	for i := range bands[:len(bands)-1] {
		if left -= float64(bands[i].Share); left < 0 {
			return bands[i].draw(random)
		}
	}
	return bands[len(bands)-1].draw(random)
}

func (r *Range) draw(random *rand.Rand) int64 {
	return r.Min.Minor + random.Int64N(r.Max.Minor-r.Min.Minor+1)
}
