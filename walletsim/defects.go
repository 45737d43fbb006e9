package walletsim

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"safeledger/walletsim/internal/wire"
)

// Defect is a realistic way for a wallet to break one contract. Story says in a few words what
// the wallet does wrong.
type Defect struct {
	Name, Contract, Story string
	NeedsFixture          bool // Only a blocked, unknown or foreign account shows it.
	Lasting               bool // It can leave funds in a state that no call of the API puts right.
	// newBehaviour returns the broken behaviour. Each wallet calls it once, so that a behaviour
	// with state does not share that state with other wallets.
	newBehaviour func() behaviourFunc
	// garble, if it is set, rewrites each reply on its way out.
	garble func(*httptest.ResponseRecorder)
}

// behaviourFunc carries out a call and returns its result. It returns undecided if it has
// postponed the call.
type behaviourFunc = func(*Wallet, *call) wire.Result

func defect(name, contract, story string, newBehaviour func() behaviourFunc) Defect {
	return Defect{Name: name, Contract: contract, Story: story, newBehaviour: newBehaviour}
}

func (d Defect) needingFixture() Defect { d.NeedsFixture = true; return d }
func (d Defect) lasting() Defect        { d.Lasting = true; return d }

// Defects lists what Config.Defect can name.
func Defects() []Defect {
	all := slices.Concat(holdDefects(), postingDefects(), refusalDefects(), sizeDefects(), ageDefects(), rareDefects(), accountDefects(), wireDefects())
	slices.SortStableFunc(all, func(a, b Defect) int { return strings.Compare(a.Contract, b.Contract) })
	return all
}

// defectNamed returns a correct wallet's behaviour for the empty name.
func defectNamed(name string) (Defect, error) {
	if name == "" {
		return Defect{newBehaviour: always((*Wallet).execute)}, nil
	}
	for _, d := range Defects() {
		if d.Name == name {
			return d, nil
		}
	}
	return Defect{}, fmt.Errorf("unknown defect %q: `walletsim defects` lists them", name)
}

// always uses one behaviour, which has no state, for every call.
func always(b behaviourFunc) func() behaviourFunc { return func() behaviourFunc { return b } }

// everyNth breaks every nth call on a route that would have moved money.
func everyNth(n int, r wire.Route, broken behaviourFunc) func() behaviourFunc {
	return func() behaviourFunc {
		count := 0
		return func(w *Wallet, c *call) wire.Result {
			if c.route == r && w.wouldApply(c) {
				if count++; count%n == 0 {
					return broken(w, c)
				}
			}
			return w.execute(c)
		}
	}
}

func (w *Wallet) wouldApply(c *call) bool {
	switch trial := *c; c.route {
	case wire.PostDebit, wire.PostCredit:
		return trial.checkPosting() == wire.Undecided
	case wire.PostHold:
		return w.checkHold(&trial) == wire.Undecided
	default:
		return w.checkEnding(&trial) == wire.Undecided
	}
}

// afterwards carries out a call correctly. If that moved money, it runs then after a delay.
func afterwards(delay time.Duration, then func(*Wallet, *call)) behaviourFunc {
	return func(w *Wallet, c *call) wire.Result {
		r := w.execute(c)
		if r == wire.Applied {
			w.events.add(w.now+delay, func() { then(w, c) })
		}
		return r
	}
}

// landLater carries out a copy of a call after a delay, with nobody to answer.
func (w *Wallet) landLater(c *call, delay time.Duration) {
	late := *c
	w.events.add(w.now+delay, func() {
		if w.execute(&late) == wire.Applied {
			w.journalOwnMovement(late.op, wire.Applied, late.movement)
		}
	})
}

// onRoute breaks one route, and leaves the others correct.
func onRoute(r wire.Route, broken behaviourFunc) func() behaviourFunc {
	return func() behaviourFunc {
		return func(w *Wallet, c *call) wire.Result {
			if c.route == r {
				return broken(w, c)
			}
			return w.execute(c)
		}
	}
}

// raceGap is the time between a check and the action that wrongly relies on it. It is about
// one round trip to a busy database.
const raceGap = 40 * time.Millisecond

// checkThenAct simulates a missing lock. If the check passed (checked is undecided), act runs
// raceGap later, and other requests can come in between.
func (w *Wallet) checkThenAct(c *call, checked wire.Result, act func(*call) wire.Result) wire.Result {
	if checked == wire.Undecided {
		w.postpone(c, raceGap, act)
	}
	return checked
}
