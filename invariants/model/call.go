package model

import (
	"net/http"
	"slices"
	"time"

	"safeledger/invariants/history"
)

// call is a request that the instance wants to make of the wallet or of a neighbour.
type call struct {
	claimant
	name, paymentID string
	pool            string
	gate            *gate        // nil if it has no breaker
	by              history.Time // It must be over by then.
	limit           time.Duration
}

// reply is what came of a call.
type reply struct {
	outcome    string // one of the history's, or one of the reasons for holding a call back
	retryAfter time.Duration
	holdStatus string
	holdLeft   time.Duration
	attempted  bool // The instance tried to send it.
}

// The reasons why a call is not made, as the ledger's last_error names them.
const (
	noTime      = "DEADLINE_EXCEEDED"
	noPermit    = "BULKHEAD_FULL"
	breakerOpen = "BREAKER_OPEN"
	leaseLost   = "LEASE_LOST"
)

// The wallet's codes that have rules of their own. A call that an earlier 429 holds back is rateLimited too.
const (
	rateLimited    = "RATE_LIMITED"
	unavailable    = "UNAVAILABLE"
	invalidRequest = "INVALID_REQUEST"
	holdNotFound   = "HOLD_NOT_FOUND"
)

func (r reply) found() bool    { return r.outcome == "" }
func (r reply) answered() bool { return r.found() || r.outcome == history.Absent }

// movedNothing reports whether the wallet certainly never considered the request.
func (r reply) movedNothing() bool {
	return slices.Contains([]string{noTime, noPermit, breakerOpen, leaseLost, rateLimited, unavailable, history.NotSent}, r.outcome)
}

func (r reply) ambiguous() bool {
	return r.outcome == history.NoReply || r.outcome == history.Failed || r.outcome == history.Mismatch
}

func (r reply) refused() bool { return !r.answered() && !r.movedNothing() && !r.ambiguous() }

// healthy reports whether the wallet understood the request and gave an answer of its own.
func (r reply) healthy() bool {
	return r.answered() || r.outcome == history.Mismatch || r.refused() && r.outcome != invalidRequest
}

// make makes a call unless its deadline, a 429, its breaker or the permits forbid it, in that order.
func (a *actor) make(c call) reply {
	if c.by <= a.now {
		return reply{outcome: noTime}
	}
	count := func(result) {}
	if c.gate != nil {
		if left := c.gate.pausedFor(c.account); left > 0 {
			return reply{outcome: rateLimited, retryAfter: left}
		}
		var admitted bool
		if count, admitted = c.gate.admit(c.account); !admitted {
			return reply{outcome: breakerOpen}
		}
	}
	// A call may wait for a permit for one timeout, and for half of the time that it has.
	pool := a.permits[c.pool]
	if !pool.acquire(a, c.claimant, min(2*c.limit, c.by-a.now)/2) {
		count(result{ignored: true})
		return reply{outcome: noPermit}
	}
	r, shown := a.send(c)
	count(shown)
	if r.outcome == rateLimited && c.gate != nil {
		c.gate.pause(c.account, r.retryAfter)
	}
	pool.release(c.claimant)
	return r
}

// send requires the request of the process, waits for its reply, and says what that shows of the wallet's health.
func (a *actor) send(c call) (reply, result) {
	sent := expect(a, a.Requests, c.name, c.paymentID)
	require(a, c.paymentID, "the timeout of its "+c.name, sent.Timeout, min(c.limit, c.by-a.now))
	a.sleepUntil(sent.To)
	r := reply{outcome: sent.Outcome, retryAfter: min(sent.RetryAfter, time.Hour), holdStatus: sent.HoldStatus, holdLeft: sent.HoldLeft, attempted: true}
	if sent.Status == http.StatusTooManyRequests {
		r.outcome = rateLimited
	}
	took := sent.To - sent.From
	// A call that failed only because its till would wait no longer says nothing of the wallet.
	impatient := sent.Status == 0 && took >= sent.Timeout && sent.Timeout < c.limit
	if impatient && r.outcome == history.NotSent {
		r = reply{outcome: noTime}
	}
	return r, result{failed: !r.healthy(), took: took, ignored: impatient || r.outcome == rateLimited || r.outcome == invalidRequest}
}

// callWallet is make, and what is counted and logged of a call to the wallet.
func (a *actor) callWallet(c call) reply {
	c.operation = c.name
	r := a.make(c)
	kind := "success"
	switch {
	case r.movedNothing():
		kind = "unavailable"
	case r.ambiguous():
		kind = "ambiguous"
	case r.refused():
		kind = "rejected"
	}
	a.count("wallet_calls_total", "operation="+c.name, "outcome="+kind)
	if r.attempted && r.outcome != history.NotSent {
		a.count("wallet_call_seconds", "operation="+c.name)
	}
	switch {
	case r.outcome == history.Mismatch:
		a.count("wallet_mismatches_total")
		a.logs(levelError, c.paymentID)
	case r.outcome == invalidRequest:
		a.count("wallet_invalid_requests_total", "operation="+c.name)
		a.logs(levelError, c.paymentID)
	case r.attempted && !r.healthy():
		a.logs(levelWarn, "")
	}
	if r.outcome == rateLimited {
		a.count("wallet_rate_limited_total", "operation="+c.name)
	}
	return r
}
