package walletsim

import (
	"fmt"
	"strings"
	"time"
)

// Defect is a realistic way for a wallet to break one contract.
type Defect struct {
	Name, Contract, Story string
	// open returns the broken behaviour, with any state of its own.
	open func() behaviourFunc
}

type behaviourFunc = func(*Wallet, *call) result

// Defects lists what Config.Defect can name.
func Defects() []Defect { return append(holdDefects(), postingDefects()...) }

func behaviour(name string) (behaviourFunc, error) {
	if name == "" {
		return (*Wallet).obey, nil
	}
	var names []string
	for _, d := range Defects() {
		if d.Name == name {
			return d.open(), nil
		}
		names = append(names, d.Name)
	}
	return nil, fmt.Errorf("unknown defect %q: use one of %s", name, strings.Join(names, ", "))
}

// on breaks one route, and leaves the others correct.
func on(r route, broken behaviourFunc) func() behaviourFunc {
	return func() behaviourFunc {
		return func(w *Wallet, c *call) result {
			if c.route == r {
				return broken(w, c)
			}
			return w.obey(c)
		}
	}
}

// raceGap is the time between a check and the act that wrongly trusts it:
// about one round trip to a busy database.
const raceGap = 40 * time.Millisecond

// checkThenAct acts a moment after a check that had no objection.
func (w *Wallet) checkThenAct(c *call, checked result, act func(*call) result) result {
	if checked == undecided {
		w.postpone(c, raceGap, act)
	}
	return checked
}
