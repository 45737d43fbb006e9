package walletsim

import (
	"cmp"
	"container/heap"
	"time"
)

// eventQueue holds what the wallet has to do later, in order of time. Events of the same
// instant keep the order in which they were added.
type eventQueue struct {
	heap  eventHeap
	added uint64 // how many events have ever been added
}

type event struct {
	at  time.Duration // since the wallet's start
	seq uint64        // the order of adding, which breaks ties
	run func()
}

func (q *eventQueue) add(at time.Duration, run func()) {
	q.added++
	heap.Push(&q.heap, &event{at, q.added, run})
}

func (q *eventQueue) hasDue(now time.Duration) bool { return len(q.heap) > 0 && q.heap[0].at <= now }

func (q *eventQueue) pop() *event { return heap.Pop(&q.heap).(*event) }

// eventHeap implements heap.Interface, with the earliest event on top.
type eventHeap []*event

func (s eventHeap) Len() int      { return len(s) }
func (s eventHeap) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s *eventHeap) Push(x any)   { *s = append(*s, x.(*event)) }

func (s eventHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(s[i].at, s[j].at), cmp.Compare(s[i].seq, s[j].seq)) < 0
}

func (s *eventHeap) Pop() any {
	last := len(*s) - 1
	x := (*s)[last]
	(*s)[last] = nil // so that the event can be garbage collected
	*s = (*s)[:last]
	return x
}
