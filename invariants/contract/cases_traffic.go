package contract

import (
	"fmt"
	"math/rand/v2"
)

// burstLanes is the width of most bursts.
const burstLanes = 12

// bursts are the service's own flows, many at once on one account. With tills set, a sale that is
// turned away or unanswered is left at that, and watched. Otherwise it is repeated, which suits
// the end of a run, when too little time is left to watch it.
func bursts(random *rand.Rand, tills bool) []script {
	// Each lane has one amount, in both parts of its case.
	one := func(contract string, lanes int, now, later func(name string, amount size) []step) script {
		amounts := make([]size, lanes)
		for i := range amounts {
			amounts[i] = thousandths(1 + random.Int64N(int64(400/lanes)))
		}
		s := script{contract: contract, kind: traffic, stages: sideBySide(lanes, func(i int, name string) []step {
			steps := now(name, amounts[i])
			steps[0].once = tills && random.IntN(4) > 0
			return steps
		})}
		if later != nil {
			s.later = sideBySide(min(lanes, burstLanes), func(i int, name string) []step { return later(name, amounts[i]) })
		}
		return s
	}
	type flow = func(string, size) []step
	var (
		sale     = func(n string, a size) []step { return []step{pay(n, a), do(findDebit, n)} }
		repeated = func(n string, a size) []step { return []step{pay(n, a), pay(n, a)} }
		refunded = func(n string, a size) []step { return []step{pay(n, a), refund(n, a), refund(n, a)} }
		taken    = func(n string, a size) []step {
			return []step{reserve(n, a), do(capture, n), do(findHold, n), do(capture, n)}
		}
		freed = func(n string, a size) []step {
			return []step{reserve(n, a), reserve(n, a), do(release, n), do(readHold, n), do(capture, n)}
		}
		recalled = func(n string, a size) []step { return []step{do(findDebit, n), pay(n, a)} }
		looked   = func(n string, _ size) []step { return []step{do(findHold, n), do(capture, n), do(release, n)} }
		mixed    = func(n string, a size) []step { return []flow{sale, refunded, taken, freed}[random.IntN(4)](n, a) }
	)
	// several gives an account a long history quickly.
	several := func(movement func(string, size) step, more int) flow {
		return func(n string, a size) []step {
			steps := []step{movement(n, a)}
			for i := range more {
				steps = append(steps, movement(fmt.Sprint(n, i), thousandths(0)))
			}
			return steps
		}
	}
	manyHolds := one("H1", maxBurst, several(reserve, 2), nil)
	manyHolds.stages = append(manyHolds.stages, inOrder(pay("over", tooMuch), reserve("over", tooMuch))...)
	return []script{
		manyHolds,
		one("H2", burstLanes, taken, looked),
		one("H3", burstLanes, taken, nil),
		one("H4", burstLanes, freed, looked),
		one("V1", maxBurst, several(pay, 4), recalled),
		one("V2", burstLanes, repeated, recalled),
		one("V4", burstLanes, func(n string, a size) []step { return []step{pay(n, farTooMuch), do(findDebit, n), pay(n+"+", a)} }, nil),
		one("V4", burstLanes, func(n string, _ size) []step { return []step{reserve(n, farTooMuch), do(findHold, n)} }, nil),
		one("V4", maxBurst, mixed, nil),
		one("V4", maxBurst, several(pay, 0), nil),
		one("V5", maxBurst/2, sale, recalled),
		one("V6", burstLanes, refunded, func(n string, a size) []step { return []step{refund(n, a), do(findDebit, n)} }),
	}
}

// firstSales come at the start of a run, so that any which are turned away or unanswered are
// watched for the longest time.
func firstSales() []script {
	one := func(contract string, movement func(string, size) step) script {
		return script{contract: contract, kind: traffic, stages: sideBySide(maxBurst/2, func(i int, name string) []step {
			return []step{movement(name, thousandths(int64(3+i))).onlyOnce()}
		})}
	}
	return []script{one("A4", pay), one("V4", pay), one("A4", reserve)}
}
