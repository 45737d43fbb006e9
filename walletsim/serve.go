package walletsim

import (
	"context"
	"crypto/subtle"
	"net/http"
	"time"
)

// ServeHTTP serves the wallet API. Where a fault loses the reply it writes
// nothing, and either waits for the caller to leave or panics with
// http.ErrAbortHandler, which a server turns into a broken connection.
func (w *Wallet) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	if !w.admits(r) {
		http.Error(rw, "missing or wrong credentials", http.StatusUnauthorized)
		return
	}
	c := w.parse(r)
	if c == nil {
		http.NotFound(rw, r)
		return
	}
	ctx := r.Context()
	forced, _ := ctx.Value(forcedFaults{}).([]Fault)
	w.enter()
	w.receive(c, forced)
	for c.written == nil && !w.hasLeft(ctx) {
		wait := c.due - w.now
		w.mu.Unlock()
		w.sleep(ctx, wait)
		w.enter()
	}
	left := w.hasLeft(ctx)
	if left {
		w.forsake(c)
	}
	w.mu.Unlock()

	switch {
	case !left && c.harm != lost:
		w.reply(rw, c)
	case !left && c.luck%2 == 0:
		panic(http.ErrAbortHandler)
	default:
		w.sleep(ctx, maxDelay)
	}
}

func (w *Wallet) admits(r *http.Request) bool {
	if w.config.AuthHeader == "" {
		return true
	}
	name, value := w.config.auth()
	return subtle.ConstantTimeCompare([]byte(r.Header.Get(name)), []byte(value)) == 1
}

func (w *Wallet) receive(c *call, forced []Fault) {
	c.receivedAt = w.now
	if c.hold = w.holds[c.holdID]; c.hold != nil {
		c.movement = c.hold.movement
	}
	w.drawFaults(c, forced)
	c.unclear = c.harm != unharmed
	if delay := w.config.Latency + c.delay; delay > 0 {
		w.postpone(c, delay, w.decide)
	} else {
		w.conclude(c, w.decide(c))
	}
}

func (w *Wallet) decide(c *call) result {
	if c.preempted != undecided {
		return c.preempted
	}
	return w.perform(w, c)
}

// postpone puts a call's next step on the agenda.
func (w *Wallet) postpone(c *call, delay time.Duration, step func(*call) result) {
	c.due = w.now + delay
	w.delayed++
	w.agenda.add(c.due, func() {
		if c.written == nil { // else it was abandoned
			w.delayed--
			w.conclude(c, step(c))
		}
	})
}

// conclude journals a call, unless its step postponed it again.
func (w *Wallet) conclude(c *call, r result) {
	if r != undecided {
		c.at, c.result = w.now, r
		c.written = w.journal.add(c.line)
	}
}

// hasLeft reads the deadline as well as the error, so that a deadline at the
// very instant of a landing does not depend on which timer fires first.
func (w *Wallet) hasLeft(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() != nil || limited && deadline.Sub(w.start) <= w.now
}

// forsake records that no reply will reach the caller.
func (w *Wallet) forsake(c *call) {
	c.unclear = true
	if c.written != nil {
		c.written.unclear = true
	} else if w.config.Abandon && !c.insistent {
		w.delayed--
		w.conclude(c, dropped)
	}
}

// sleep decides nothing: its caller looks afresh at the clock and the context.
func (w *Wallet) sleep(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	case <-w.closed:
		if ctx.Err() == nil {
			panic(http.ErrAbortHandler)
		}
	}
}
