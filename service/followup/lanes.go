package followup

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// operationOf is the wallet call without which a lane's work cannot finish.
var operationOf = map[payment.Lane]string{
	payment.LaneCapture: wallet.OpCapture,
	payment.LanePost:    wallet.OpDebit,
	payment.LaneResolve: wallet.OpLookup,
	payment.LaneRelease: wallet.OpRelease,
	payment.LaneCredit:  wallet.OpCredit,
	payment.LaneAudit:   wallet.OpLookup,
}

// skipEvery is how soon a lane is searched again for other accounts' work, when
// it had none. Such a search reads past all the work of the skipped accounts.
const skipEvery = 200 * time.Millisecond

// lanes shares the workers' permits between kinds of work, and between accounts.
type lanes struct {
	permits int
	gates   map[string]*resilience.Gate

	mu        sync.Mutex
	turn      int // counts the items started
	states    map[payment.Lane]*laneState
	byAccount map[string]int // permits held
}

type laneState struct {
	running    int
	lastTurn   int
	skipsAgain time.Time
}

func newLanes(permits int, gates map[string]*resilience.Gate) *lanes {
	l := &lanes{permits: permits, gates: gates, states: map[payment.Lane]*laneState{}, byAccount: map[string]int{}}
	for _, lane := range payment.Lanes {
		l.states[lane] = &laneState{}
	}
	return l
}

// plan lists the lanes to claim from, the most deserving first. A lane whose
// call would be turned away is left out, so its work waits at no cost.
func (l *lanes) plan(free int) (plan []ledger.LaneLimit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	crowding := l.crowding()
	for _, lane := range payment.Lanes {
		room := l.gates[operationOf[lane]].Room(free)
		limit := ledger.LaneLimit{Lane: lane, Limit: room.Calls}
		if !time.Now().Before(l.states[lane].skipsAgain) {
			limit.Skip = slices.Concat(room.Barred, room.Suspects, crowding)
		} else if limit.Skip = room.Barred; len(room.Barred) > 0 && len(room.Suspects) == 0 {
			continue // The last search has shown that only the barred accounts have work.
		}
		if limit.Limit > 0 {
			plan = append(plan, limit)
		}
	}
	slices.SortStableFunc(plan, func(a, b ledger.LaneLimit) int {
		return cmp.Or(cmp.Compare(l.weight(a.Lane), l.weight(b.Lane)), cmp.Compare(l.lastTurn(a.Lane), l.lastTurn(b.Lane)))
	})
	return plan
}

// crowding lists the accounts that hold half of the permits or more.
func (l *lanes) crowding() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.byAccount)), func(account string) bool { return 2*l.byAccount[account] < l.permits })
}

// weight is lowest for the lane that has least of its share. Only captures have
// a deadline, so they get as many permits as four other lanes.
func (l *lanes) weight(lane payment.Lane) int {
	const captureShares = 4
	if lane == payment.LaneCapture {
		return l.states[lane].running
	}
	return captureShares * l.states[lane].running
}

// lastTurn orders lanes of equal weight. Captures get every other turn.
func (l *lanes) lastTurn(lane payment.Lane) int {
	last := l.states[lane].lastTurn
	if lane == payment.LaneCapture && last < l.turn {
		return -1
	}
	return last
}

// exhausted lists the lanes of a plan that gave a claim less than it had room for.
func exhausted(plan []ledger.LaneLimit, free int, got map[payment.Lane]int) (short []ledger.LaneLimit) {
	for _, limit := range plan {
		if got[limit.Lane] < min(limit.Limit, free) {
			short = append(short, limit)
		}
		free -= got[limit.Lane]
	}
	return short
}

// stopSkipping notes that only the skipped accounts have work in a lane. For a
// while those that are not barred may use every permit. It reports whether that is news.
func (l *lanes) stopSkipping(lane payment.Lane) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	state := l.states[lane]
	if time.Now().Before(state.skipsAgain) {
		return false
	}
	state.skipsAgain = time.Now().Add(skipEvery)
	return true
}

// start notes that an item has taken a permit, and returns what notes its end.
func (l *lanes) start(lane payment.Lane, account string) (end func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	state := l.states[lane]
	l.turn++
	state.running, state.lastTurn = state.running+1, l.turn
	l.byAccount[account]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		state.running--
		if l.byAccount[account]--; l.byAccount[account] == 0 {
			delete(l.byAccount, account)
		}
	}
}
