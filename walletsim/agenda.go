package walletsim

import (
	"cmp"
	"container/heap"
	"time"
)

// agenda orders future steps by time, and steps of one instant as they were added.
type agenda struct {
	steps appointments
	added uint64
}

type appointment struct {
	at   time.Duration
	seq  uint64
	step func()
}

func (a *agenda) add(at time.Duration, step func()) {
	a.added++
	heap.Push(&a.steps, &appointment{at, a.added, step})
}

func (a *agenda) due(now time.Duration) bool { return len(a.steps) > 0 && a.steps[0].at <= now }

func (a *agenda) next() *appointment { return heap.Pop(&a.steps).(*appointment) }

type appointments []*appointment

func (s appointments) Len() int      { return len(s) }
func (s appointments) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s *appointments) Push(x any)   { *s = append(*s, x.(*appointment)) }

func (s appointments) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(s[i].at, s[j].at), cmp.Compare(s[i].seq, s[j].seq)) < 0
}

func (s *appointments) Pop() any {
	last := len(*s) - 1
	x := (*s)[last]
	(*s)[last], *s = nil, (*s)[:last]
	return x
}
