package walletsim

import (
	"context"
	"crypto/subtle"
	"net/http"
	"net/http/httptest"
	"time"

	"safeledger/walletsim/faulty"
	"safeledger/walletsim/internal/wire"
)

// ServeHTTP serves the wallet API. Where a fault loses the reply it writes
// nothing, and either waits for the caller to leave or panics with
// http.ErrAbortHandler, which a server turns into a broken connection.
func (w *Wallet) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	if !w.authorized(r) {
		http.Error(rw, "missing or wrong credentials", http.StatusUnauthorized)
		return
	}
	c := w.parse(r)
	if c == nil {
		http.NotFound(rw, r)
		return
	}
	ctx := r.Context()
	forced := faulty.Forced(ctx)
	w.lockAndCatchUp()
	w.receive(c, forced)
	for c.journaled == nil && !w.callerHasLeft(ctx) {
		wait := c.due - w.now
		w.mu.Unlock()
		w.sleep(ctx, wait)
		w.lockAndCatchUp()
	}
	left := w.callerHasLeft(ctx)
	if left {
		w.noteCallerLeft(c)
	}
	if c.hold != nil {
		c.expiresAt = c.hold.expiresAt // A defect may change the hold's once the lock is released.
	}
	w.mu.Unlock()

	if w.garble != nil {
		recorder := httptest.NewRecorder()
		defer w.sendGarbled(rw, recorder)
		rw = recorder
	}
	if left || !c.effects.Reply(rw, w.trueReply(c)) {
		w.sleep(ctx, maxDelay)
	}
}

func (w *Wallet) authorized(r *http.Request) bool {
	if w.config.AuthHeader == "" {
		return true
	}
	name, value := w.config.auth()
	return subtle.ConstantTimeCompare([]byte(r.Header.Get(name)), []byte(value)) == 1
}

// receive draws a call's faults, and then decides the call or postpones it.
func (w *Wallet) receive(c *call, forced []Fault) {
	c.receivedAt = w.now
	c.hold = w.holds[c.holdID]
	if c.hold != nil {
		c.movement = c.hold.movement
	}
	target := faulty.Target{Route: c.route, Reference: c.reference, HoldID: c.holdID}
	if c.account != nil {
		target.Account = c.account.No
	}
	c.effects = w.faults.Draw(target, forced, w.now)
	if ids := c.effects.FaultIDs; ids != nil {
		c.faults = new(ids)
	}
	c.unclear = c.effects.SpoilsReply()
	if delay := w.config.Latency + c.effects.Delay; delay > 0 {
		w.postpone(c, delay, w.decide)
	} else {
		w.finish(c, w.decide(c))
	}
}

func (w *Wallet) decide(c *call) wire.Result {
	switch {
	case c.effects.Result != wire.Undecided:
		return c.effects.Result
	case c.invalidReason != "":
		return wire.InvalidRequest
	}
	return w.behaviour(w, c)
}

// postpone queues a call's next step to run after delay.
func (w *Wallet) postpone(c *call, delay time.Duration, step func(*call) wire.Result) {
	c.due = w.now + delay
	w.delayed++
	w.events.add(c.due, func() {
		if c.journaled == nil { // Otherwise it was abandoned while it waited.
			w.delayed--
			w.finish(c, step(c))
		}
	})
}

// finish writes a call to the journal. It does nothing if r is undecided, which means that the
// call was postponed again.
func (w *Wallet) finish(c *call, r wire.Result) {
	if r != wire.Undecided {
		c.at, c.result = w.now, r
		c.journaled = w.journal.add(c.journalLine)
	}
}

// callerHasLeft checks the context's deadline as well as its error. Otherwise, if the deadline
// fell at the very instant of the call's effect, the outcome would depend on which timer fired
// first.
func (w *Wallet) callerHasLeft(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() != nil || limited && deadline.Sub(w.start) <= w.now
}

// noteCallerLeft records that no reply will reach the caller. With Config.Abandon, it also
// drops a call that is still waiting.
func (w *Wallet) noteCallerLeft(c *call) {
	c.unclear = true
	if c.journaled != nil {
		c.journaled.unclear = true
	} else if w.config.Abandon && !c.effects.NeverAbandoned {
		w.delayed--
		w.finish(c, wire.Dropped)
	}
}

// sleep waits for d, or until ctx ends. It does not say which, because its caller checks the
// clock and the context again. If the wallet is closed, it breaks the connection.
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
