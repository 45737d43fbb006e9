package walletsim

import (
	"math/rand/v2"
	"time"

	"safeledger/walletsim/internal/wire"
)

// legacyStream generates either the legacy debits or the top-ups, as a Poisson process over
// all accounts.
type legacyStream struct {
	op         wire.Op
	random     *rand.Rand
	rate       float64
	min, max   int64
	generation int // raised by a change of rate, which cancels the event already queued
}

func newLegacyStream(seed uint64, o wire.Op) legacyStream {
	return legacyStream{op: o, random: rand.New(rand.NewPCG(seed, uint64(o)))}
}

func (s *legacyStream) configure(w *Wallet, rate float64, c Conditions) {
	s.min, s.max = c.LegacyMin, c.LegacyMax
	if rate != s.rate {
		s.rate = rate
		s.generation++
		s.scheduleNext(w)
	}
}

func (s *legacyStream) scheduleNext(w *Wallet) {
	if s.rate == 0 || len(w.sortedAccounts) == 0 {
		return
	}
	gap := min(s.random.ExpFloat64()/s.rate, maxDelay.Seconds())
	generation := s.generation
	w.events.add(w.now+1+time.Duration(gap*float64(time.Second)), func() {
		if generation == s.generation {
			s.moveMoney(w)
			s.scheduleNext(w)
		}
	})
}

func (s *legacyStream) moveMoney(w *Wallet) {
	a := w.sortedAccounts[s.random.IntN(len(w.sortedAccounts))]
	m := movement{account: a, currency: a.Currency, amount: s.min + s.random.Int64N(s.max-s.min+1)}
	r := m.checkAccount(s.op)
	if r == wire.Undecided {
		r = wire.Applied
		m.move(s.op)
	}
	w.journalOwnMovement(s.op, r, m)
}
