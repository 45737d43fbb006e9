package contract

import (
	"fmt"
	"math/rand/v2"
)

// walkSteps is the length of each part of a walk.
const walkSteps = 12

// walker draws a walk: a case that crosses what the directed cases keep apart. Any call may meet
// any size of amount, on an account that is full or has just been emptied in any way, and may be
// repeated at any time.
type walker struct {
	random    *rand.Rand
	withHolds bool
	made      []step // every debit, credit and hold so far
}

// walks returns one walk for each of a few contracts. A breach is blamed on whichever it breaks.
func walks(random *rand.Rand, withHolds bool) (cases []script) {
	for _, contract := range []string{"V1", "V2", "V6", "H1", "H2", "H4"} {
		w := &walker{random: random, withHolds: withHolds && contract != "V2"}
		cases = append(cases, script{contract: contract, kind: directed, stages: w.part(), later: w.part()})
	}
	return cases
}

func (w *walker) part() []stage {
	var steps []step
	for len(steps) < walkSteps {
		if len(w.made) < 2 || w.random.IntN(2) == 0 {
			steps = append(steps, w.newMovement())
		} else {
			steps = append(steps, w.followUp(pick(w.random, w.made...)))
		}
	}
	return inOrder(steps...)
}

func (w *walker) newMovement() step {
	movements := []func(string, size) step{pay, pay, refund}
	if w.withHolds {
		movements = append(movements, reserve, reserve)
	}
	s := pick(w.random, movements...)(fmt.Sprint(len(w.made)), pick(w.random,
		exactly(1+w.random.Int64N(99)), exactly(100+w.random.Int64N(900)), exactly(pick[int64](w.random, 100, 500, 1000, 2500, 5000, 10_000)),
		tenths(1+w.random.Int64N(4)), everything, everything, tooMuch))
	if s.op == credit && s.size.measure == overAvailable {
		s.size = tenths(1)
	}
	w.made = append(w.made, s)
	return s
}

// followUp is something that the service may do about an earlier movement.
func (w *walker) followUp(earlier step) step {
	again, name := earlier, earlier.name
	again.size = asBefore
	switch earlier.op {
	case debit:
		return pick(w.random, again, again, do(findDebit, name), refund(name, asBefore))
	case hold:
		return pick(w.random, again, do(findHold, name), do(readHold, name), do(capture, name), do(capture, name), do(release, name), do(release, name))
	}
	return again
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
