package chaos

import "sync"

// Crew runs each job at once, on an idle goroutine if it has one. A fresh
// goroutine must grow its stack, which costs as much as a simulated payment.
type Crew struct {
	idle    chan func()
	members sync.WaitGroup
}

// NewCrew has no goroutines yet.
func NewCrew() *Crew { return &Crew{idle: make(chan func())} }

// Go starts job.
func (c *Crew) Go(job func()) {
	select {
	case c.idle <- job:
	default:
		c.members.Go(func() {
			for job(); ; {
				next, more := <-c.idle
				if !more {
					return
				}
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
