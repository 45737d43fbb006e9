package compare

import (
	"math/rand/v2"
	"testing"
	"time"

	"safeledger/invariants/verdict"
)

// binary is how a simulated binary treats 300 sales.
type binary struct {
	declines   float64 // the chance for each sale
	slower     float64 // ms
	jitter     float64 // the mean of the ms that luck adds to a round's p99
	overloaded bool
}

func (b binary) run(random *rand.Rand) *verdict.Measures {
	m := &verdict.Measures{Payable: 300, Overloaded: b.overloaded}
	for range m.Payable {
		if random.Float64() >= b.declines {
			m.PayableApproved++
		}
	}
	m.Latency = verdict.Latency{P50: new(b.slower + 5 + random.Float64()), P99: new(b.slower + 20 + b.jitter*random.ExpFloat64())}
	return m
}

// gate judges as the built-in policy does.
func gate(random *rand.Rand, previous, candidate binary) verdict.Verdict {
	var rounds []Round
	for look := 1; ; look++ {
		for range 4 {
			rounds = append(rounds, Round{previous.run(random), candidate.run(random)})
		}
		differences := Judge(rounds, Tolerance{0.005, 20 * time.Millisecond, 100 * time.Millisecond}, look == Looks)
		if v := verdict.Of(Checks(differences, len(rounds))); v != verdict.Inconclusive || look == Looks {
			return v
		}
	}
}

func TestVerdictsAreRightAsOftenAsPromised(t *testing.T) {
	well, noisy, starved := binary{jitter: 20}, binary{declines: 0.1, jitter: 300}, binary{declines: 0.1, jitter: 300, overloaded: true}
	for name, c := range map[string]struct {
		previous, candidate binary
		want                verdict.Verdict
		inThousand          int
	}{
		"the same":              {well, well, verdict.Pass, 1000},
		"the same, with faults": {noisy, noisy, verdict.Pass, 990},
		"the same, starved":     {starved, starved, verdict.Inconclusive, 980},
		"better":                {binary{declines: 0.02, slower: 900}, well, verdict.Pass, 1000},
		"900 ms slower":         {well, binary{slower: 900, jitter: 20}, verdict.Fail, 1000},
		"slower, starved":       {starved, binary{slower: 900, jitter: 300, overloaded: true}, verdict.Fail, 1000},
		"declining 2% more":     {well, binary{declines: 0.02, jitter: 20}, verdict.Fail, 998},
	} {
		random, right := rand.New(rand.NewPCG(1, 2)), 0
		for range 1000 {
			if gate(random, c.previous, c.candidate) == c.want {
				right++
			}
		}
		if right < c.inThousand {
			t.Errorf("%s: %s %d times in 1000, want %d", name, c.want, right, c.inThousand)
		}
	}
}
