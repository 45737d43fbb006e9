package walletsim

import (
	"fmt"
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
func Defects() []Defect { return append(holdDefects(), postingDefects()...) }

func behaviourFor(name string) (behaviourFunc, error) {
	if name == "" {
		return (*Wallet).execute, nil
	}
	var names []string
	for _, d := range Defects() {
		if d.Name == name {
			return d.newBehaviour(), nil
		}
		names = append(names, d.Name)
	}
	return nil, fmt.Errorf("unknown defect %q: use one of %s", name, strings.Join(names, ", "))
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
