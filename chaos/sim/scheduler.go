package sim

import (
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// A call travels for minTravel to minTravel+travelSpread.
	minTravel    = 200 * time.Microsecond
	travelSpread = 1800 * time.Microsecond
	// A step takes minStep to minStep+stepSpread.
	minStep    = time.Microsecond
	stepSpread = 10 * time.Microsecond
)

// mix hashes two numbers into one, with the finaliser of SplitMix64.
func mix(a, b uint64) uint64 {
	x := a + (b+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// scheduler makes the simulation deterministic by giving each call an instant of virtual time that no
// other call has. Nothing in it depends on the order in which the goroutines of one instant happen to
// run.
type scheduler struct {
	seed uint64

	mu       sync.Mutex
	arrivals map[int64]arrival // by instant, in Unix nanoseconds
}

// arrival is the calls that drew one instant: nearly always one.
type arrival struct {
	first   uint64
	others  []uint64
	waiting int
}

// callID is a hash of who makes a call, what kind of call it is, what it concerns and when it is made.
// Every random choice about the call is derived from it.
func (s *scheduler) callID(instance int, what string, subject uint64) uint64 {
	return mix(mix(mix(s.seed, uint64(instance)), xxhash.Sum64String(what)+subject), uint64(time.Now().UnixNano()))
}

// travel simulates the network: it sleeps for a short time that depends on the call, and returns at an
// instant that no other call shares.
func (s *scheduler) travel(call uint64) { s.sleepToOwnInstant(call, minTravel, travelSpread) }

// step is like travel but takes only microseconds. It separates goroutines that would otherwise carry
// on at the same instant.
func (s *scheduler) step(call uint64) { s.sleepToOwnInstant(call, minStep, stepSpread) }

func (s *scheduler) sleepToOwnInstant(call uint64, least, spread time.Duration) {
	now := time.Now().UnixNano()
	for delay := least + time.Duration(mix(call, uint64(now))%uint64(spread)); delay > 0; {
		now += int64(delay)
		s.reserve(now, call)
		time.Sleep(delay)
		delay = s.extraWait(now, call)
	}
}

func (s *scheduler) reserve(at int64, call uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, taken := s.arrivals[at]
	a.waiting++
	if taken {
		a.others = append(a.others, call)
	} else {
		a.first = call
	}
	s.arrivals[at] = a
}

// extraWait is how many nanoseconds more a call must wait. Calls that drew the same instant go in the
// order of their ids.
func (s *scheduler) extraWait(at int64, call uint64) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.arrivals[at]
	a.waiting--
	if a.waiting == 0 {
		delete(s.arrivals, at)
	} else {
		s.arrivals[at] = a
	}
	if a.others == nil {
		return 0
	}
	calls := append([]uint64{a.first}, a.others...)
	slices.Sort(calls)
	return time.Duration(slices.Index(calls, call))
}
