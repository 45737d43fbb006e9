package resilience

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Claimant is on whose behalf a permit is held. A field may be empty where it does not apply.
type Claimant struct{ Operation, Scope, Account string }

// Bulkhead caps concurrent work. While permits are free, anybody may take them
// all. When none is free, a claimant is refused at once, unless others hold more
// than their share: then it waits for the next permit that comes back. No permit
// can be taken from a call in flight, so that is the only way to share them.
type Bulkhead struct {
	permits int

	mu      sync.Mutex
	inUse   int
	held    map[Claimant]int
	waiting []*waiter // oldest first

	// These count the permits that are held or waited for.
	byOperation, byScope, byAccount tally
}

type waiter struct {
	Claimant
	granted chan struct{}
}

// tally counts by name, and keeps no name whose count is zero.
type tally = map[string]int

func addTo[Key comparable](counts map[Key]int, key Key, n int) {
	if counts[key] += n; counts[key] == 0 {
		delete(counts, key)
	}
}

// NewBulkhead has so many permits.
func NewBulkhead(permits int) *Bulkhead {
	return &Bulkhead{permits: permits, held: map[Claimant]int{}, byOperation: tally{}, byScope: tally{}, byAccount: tally{}}
}

// Acquire reports whether c got a permit. A claimant that is owed one waits for up to patience.
func (b *Bulkhead) Acquire(c Claimant, patience time.Duration) bool {
	w, acquired := b.takeOrQueue(c)
	if w == nil {
		return acquired
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-w.granted:
		return true
	case <-timer.C:
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	at := slices.Index(b.waiting, w)
	if at < 0 {
		return true // The permit came just as the timer fired.
	}
	b.waiting = slices.Delete(b.waiting, at, at+1)
	b.count(c, -1)
	return false
}

func (b *Bulkhead) takeOrQueue(c Claimant) (w *waiter, acquired bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.inUse < b.permits:
		b.inUse++
		b.held[c]++
		acquired = true
	case b.isOwed(c):
		w = &waiter{c, make(chan struct{})}
		b.waiting = append(b.waiting, w)
	default:
		return nil, false
	}
	b.count(c, 1)
	return w, acquired
}

// isOwed reports whether moving a permit to c would make the shares more even,
// counting those that earlier waiters will get.
func (b *Bulkhead) isOwed(c Claimant) bool {
	// Moving a permit from a claimant with only one more would just swap their places.
	overShare := b.load(c) + 2
	excess := 0
	for holder, permits := range b.held {
		if b.load(holder) >= overShare {
			excess += permits
		}
	}
	for _, w := range b.waiting {
		if b.load(w.Claimant) < overShare {
			excess--
		}
	}
	return excess > 0 && len(b.waiting) < 2*b.permits
}

// load is high for a claimant whose operation, scope or account has many permits.
func (b *Bulkhead) load(c Claimant) int {
	return b.byOperation[c.Operation] + b.byScope[c.Scope] + b.byAccount[c.Account]
}

func (b *Bulkhead) count(c Claimant, n int) {
	addTo(b.byOperation, c.Operation, n)
	addTo(b.byScope, c.Scope, n)
	addTo(b.byAccount, c.Account, n)
}

// Release gives c's permit back, or to the waiter with the least load.
func (b *Bulkhead) Release(c Claimant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	addTo(b.held, c, -1)
	b.count(c, -1)
	if len(b.waiting) == 0 {
		b.inUse--
		return
	}
	next := slices.MinFunc(b.waiting, func(x, y *waiter) int { return cmp.Compare(b.load(x.Claimant), b.load(y.Claimant)) })
	b.waiting = slices.DeleteFunc(b.waiting, func(w *waiter) bool { return w == next })
	b.held[next.Claimant]++
	close(next.granted)
}

// Usage is how many permits are held, and how many there are.
func (b *Bulkhead) Usage() (inUse, limit int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.inUse, b.permits
}
