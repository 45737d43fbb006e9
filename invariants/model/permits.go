package model

import (
	"cmp"
	"slices"
	"time"
)

// claimant is on whose behalf a permit is held.
type claimant struct{ operation, scope, account string }

// permits is one pool. While some are free, anybody may take them. When none is, a claimant waits
// only if that would make the shares more even.
type permits struct {
	limit   int
	holders []claimant
	waiting []*waiter // oldest first
}

type waiter struct {
	claimant
	actor *actor
}

func (p *permits) acquire(a *actor, c claimant, patience time.Duration) bool {
	if len(p.holders) < p.limit {
		p.holders = append(p.holders, c)
		return true
	}
	loads := p.loads()
	overShare := loads.of(c) + 2 // With only one more, the two would just change places.
	spare := countOf(p.holders, func(holder claimant) bool { return loads.of(holder) >= overShare })
	promised := countOf(p.waiting, func(w *waiter) bool { return loads.of(w.claimant) < overShare })
	if spare <= promised || len(p.waiting) >= 2*p.limit {
		return false
	}
	w := &waiter{c, a}
	p.waiting = append(p.waiting, w)
	a.sleepUntil(a.now + patience)
	return !p.dismiss(w)
}

// dismiss reports whether w was still waiting.
func (p *permits) dismiss(w *waiter) bool {
	before := len(p.waiting)
	p.waiting = slices.DeleteFunc(p.waiting, func(other *waiter) bool { return other == w })
	return len(p.waiting) < before
}

// release hands the permit to the waiter that has the least.
func (p *permits) release(c claimant) {
	at := slices.Index(p.holders, c)
	p.holders = slices.Delete(p.holders, at, at+1)
	if len(p.waiting) > 0 {
		loads := p.loads()
		next := slices.MinFunc(p.waiting, func(x, y *waiter) int { return cmp.Compare(loads.of(x.claimant), loads.of(y.claimant)) })
		p.dismiss(next)
		p.holders = append(p.holders, next.claimant)
		next.actor.wakeAt(next.actor.now)
	}
}

// loads counts the permits that are held or waited for.
type loads struct{ byOperation, byScope, byAccount map[string]int }

func (p *permits) loads() loads {
	l := loads{map[string]int{}, map[string]int{}, map[string]int{}}
	add := func(c claimant) {
		l.byOperation[c.operation]++
		l.byScope[c.scope]++
		l.byAccount[c.account]++
	}
	for _, holder := range p.holders {
		add(holder)
	}
	for _, w := range p.waiting {
		add(w.claimant)
	}
	return l
}

func (l loads) of(c claimant) int {
	return l.byOperation[c.operation] + l.byScope[c.scope] + l.byAccount[c.account]
}
