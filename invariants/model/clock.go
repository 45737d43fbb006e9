package model

import (
	"iter"
	"slices"

	"safeledger/invariants/history"
)

// clock runs the model's actors one at a time, in the order of the recorded times.
type clock struct {
	now    history.Time
	halted bool
	agenda []turn // the next is last
	actors map[*actor]bool
}

// turn is a moment at which an actor goes on, unless something else has woken it first.
type turn struct {
	at    history.Time
	actor *actor
	nap   int
}

// An actor is one thread of the instance: a till's request, an item of work, or a periodic job.
type actor struct {
	*instance
	resume  func() (struct{}, bool)
	stop    func()
	suspend func(struct{}) bool
	naps    int // how often it has been woken
}

// stopped unwinds an actor whose replay is over.
type stopped struct{}

// start has a new actor live its life from a time on.
func (m *instance) start(at history.Time, life func(*actor)) {
	a := &actor{instance: m}
	a.resume, a.stop = iter.Pull(func(suspend func(struct{}) bool) {
		defer func() {
			if value := recover(); value != nil && value != (stopped{}) {
				panic(value)
			}
		}()
		a.suspend = suspend
		life(a)
	})
	if m.actors == nil {
		m.actors = map[*actor]bool{}
	}
	m.actors[a] = true
	a.wakeAt(at)
}

// wakeAt gives the actor a turn, after those that others already have at that time.
func (a *actor) wakeAt(at history.Time) {
	place := len(a.agenda)
	for place > 0 && a.agenda[place-1].at <= at {
		place--
	}
	a.agenda = slices.Insert(a.agenda, place, turn{at, a, a.naps})
}

// sleepUntil lets the other actors run until a time, or until one of them wakes this one.
func (a *actor) sleepUntil(at history.Time) {
	a.wakeAt(at)
	if !a.suspend(struct{}{}) {
		panic(stopped{})
	}
}

func (a *actor) halt() {
	a.halted = true
	panic(stopped{})
}

// run gives out the turns that come before a time.
func (c *clock) run(until history.Time) {
	for last := len(c.agenda) - 1; last >= 0 && c.agenda[last].at < until && !c.halted; last = len(c.agenda) - 1 {
		next := c.agenda[last]
		c.agenda = c.agenda[:last]
		if a := next.actor; next.nap == a.naps {
			c.now, a.naps = next.at, a.naps+1
			if _, alive := a.resume(); !alive {
				delete(c.actors, a)
			}
		}
	}
	for a := range c.actors {
		a.stop()
	}
}
