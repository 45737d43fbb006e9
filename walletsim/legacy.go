package walletsim

import (
	"math/rand/v2"
	"time"
)

// stream is the legacy debiters, or the top-ups: a Poisson process over all accounts.
type stream struct {
	op       op
	random   *rand.Rand
	rate     float64
	min, max int64
	epoch    int // a change of rate voids the step that was on the agenda
}

func newStream(seed uint64, o op) stream {
	return stream{op: o, random: rand.New(rand.NewPCG(seed, uint64(o)))}
}

func (s *stream) tune(w *Wallet, rate float64, c Conditions) {
	s.min, s.max = c.LegacyMin, c.LegacyMax
	if rate != s.rate {
		s.rate = rate
		s.epoch++
		s.schedule(w)
	}
}

func (s *stream) schedule(w *Wallet) {
	if s.rate == 0 || len(w.sorted) == 0 {
		return
	}
	gap := min(s.random.ExpFloat64()/s.rate, maxDelay.Seconds())
	epoch := s.epoch
	w.agenda.add(w.now+1+time.Duration(gap*float64(time.Second)), func() {
		if epoch == s.epoch {
			s.strike(w)
			s.schedule(w)
		}
	})
}

func (s *stream) strike(w *Wallet) {
	a := w.sorted[s.random.IntN(len(w.sorted))]
	m := movement{account: a, currency: a.Currency, amount: s.min + s.random.Int64N(s.max-s.min+1)}
	r := m.vet(s.op)
	if r == undecided {
		r = applied
		m.move(s.op)
	}
	w.note(s.op, r, m)
}
