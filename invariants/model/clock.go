package model

import (
	"runtime"
	"slices"

	"safeledger/invariants/history"
)

// clock runs the model's actors one at a time, in the order of the recorded times. Each actor is a
// goroutine, which hands over to the next when it sleeps or ends. They are not the coroutines of
// package iter, because the race detector never frees the memory of those.
type clock struct {
	now, until history.Time
	halted     bool
	agenda     []turn // the next is last
	actors     map[*actor]bool
	over       chan any // takes nil when no turn is left, or the value of an actor's panic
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
	life   func(*actor)
	resume chan bool // nil until its first turn. It is closed when the replay is over.
	naps   int       // how often it has been woken
}

// start has a new actor live its life from a time on.
func (m *instance) start(at history.Time, life func(*actor)) {
	(&actor{instance: m, life: life}).wakeAt(at)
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
	if next := a.nextActor(); next != a {
		if a.handOver(next); !<-a.resume {
			runtime.Goexit()
		}
	}
}

// halt ends the replay. It does not return.
func (a *actor) halt() {
	a.halted = true
	a.sleepUntil(history.Never)
}

// nextActor moves the clock on to the next turn. It returns nil if there is none before the record's end.
func (c *clock) nextActor() *actor {
	for last := len(c.agenda) - 1; last >= 0 && c.agenda[last].at < c.until && !c.halted; last-- {
		next := c.agenda[last]
		if c.agenda = c.agenda[:last]; next.nap == next.actor.naps {
			c.now = next.at
			next.actor.naps++
			return next.actor
		}
	}
	return nil
}

// handOver lets an actor run. Its caller must not touch the model afterwards.
func (c *clock) handOver(next *actor) {
	switch {
	case next == nil:
		c.over <- nil
	case next.resume == nil:
		next.resume, c.actors[next] = make(chan bool, 1), true
		go next.live()
	default:
		next.resume <- true
	}
}

func (a *actor) live() {
	defer func() {
		if value := recover(); value != nil {
			a.over <- value
		}
	}()
	a.life(a)
	delete(a.actors, a)
	a.handOver(a.nextActor())
}

// run gives out the turns that come before a time.
func (c *clock) run(until history.Time) {
	c.until, c.actors, c.over = until, map[*actor]bool{}, make(chan any, 1)
	c.handOver(c.nextActor())
	panicked := <-c.over
	for a := range c.actors {
		close(a.resume)
	}
	if panicked != nil {
		panic(panicked)
	}
}
