// Package crew reuses goroutines. A fresh one must grow its stack, which costs
// as much as the rest of a small job.
package crew

import "sync"

// Crew runs each job at once, on an idle goroutine if it has one. Its
// caller bounds the jobs, and with them the goroutines.
type Crew struct {
	idle    chan func()
	members sync.WaitGroup
}

// New has no goroutines yet.
func New() *Crew { return &Crew{idle: make(chan func())} }

// Go starts job.
func (c *Crew) Go(job func()) {
	select {
	case c.idle <- job:
	default:
		c.members.Go(func() {
			job()
			for next := range c.idle {
				next()
			}
		})
	}
}

// Wait returns when every job is done. No Go may follow it.
func (c *Crew) Wait() {
	close(c.idle)
	c.members.Wait()
}
