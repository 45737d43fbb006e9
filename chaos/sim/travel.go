package sim

import (
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A call travels for minTravel to minTravel+travelSpread.
const (
	minTravel    = 200 * time.Microsecond
	travelSpread = 1800 * time.Microsecond
)

// mix is the finaliser of SplitMix64 over two words.
func mix(a, b uint64) uint64 {
	x := a + (b+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// wires gives each call an instant of its own. Nothing in it depends on the
// order in which goroutines of one instant happen to run.
type wires struct {
	seed uint64

	mu       sync.Mutex
	arrivals map[int64]arrival
}

// arrival is the calls that drew one instant: nearly always one.
type arrival struct {
	first   uint64
	others  []uint64
	waiting int
}

// callID identifies a call by who makes it, when, and about what.
func (w *wires) callID(who int, what string, about uint64) uint64 {
	return mix(mix(mix(w.seed, uint64(who)), xxhash.Sum64String(what)+about), uint64(time.Now().UnixNano()))
}

// travel returns at an instant that no other call shares.
func (w *wires) travel(call uint64) { w.move(call, minTravel, travelSpread) }

// step is a travel too short to matter.
func (w *wires) step(call uint64) { w.move(call, time.Microsecond, 10*time.Microsecond) }

func (w *wires) move(call uint64, least, spread time.Duration) {
	now := time.Now().UnixNano()
	for delay := least + time.Duration(mix(call, uint64(now))%uint64(spread)); delay > 0; {
		now += int64(delay)
		w.book(now, call)
		time.Sleep(delay)
		delay = w.rank(now, call)
	}
}

func (w *wires) book(at int64, call uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	a, taken := w.arrivals[at]
	if a.waiting++; taken {
		a.others = append(a.others, call)
	} else {
		a.first = call
	}
	w.arrivals[at] = a
}

// rank is how many nanoseconds more a call must wait, behind those that drew the same instant.
func (w *wires) rank(at int64, call uint64) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	a := w.arrivals[at]
	if a.waiting--; a.waiting == 0 {
		delete(w.arrivals, at)
	} else {
		w.arrivals[at] = a
	}
	if a.others == nil {
		return 0
	}
	return time.Duration(slices.Index(slices.Sorted(slices.Values(append([]uint64{a.first}, a.others...))), call))
}
