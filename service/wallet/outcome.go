// Package wallet calls the wallet. One call has one of four outcomes, and
// whatever is not certain is Ambiguous.
package wallet

import (
	"time"

	"safeledger/service/resilience"
)

// Kind is what a call tells about the money.
type Kind string

// The four outcomes.
const (
	Success     Kind = "success"
	Rejected    Kind = "rejected"    // the wallet said no; nothing moved and nothing will
	Ambiguous   Kind = "ambiguous"   // it may have taken effect, or may yet
	Unavailable Kind = "unavailable" // never sent, or turned away with a 429 or the wallet's own UNAVAILABLE
)

// Kinds lists them as metrics name them.
var Kinds = []string{string(Success), string(Rejected), string(Ambiguous), string(Unavailable)}

// The statuses of a hold.
const (
	Held     = "HELD"
	Captured = "CAPTURED"
	Released = "RELEASED"
	Expired  = "EXPIRED"
)

// The Codes that callers act on.
const (
	Mismatch       = "REFERENCE_REUSED" // The call met another movement under our reference.
	InvalidRequest = "INVALID_REQUEST"
	RateLimited    = "RATE_LIMITED" // The call got a 429, or an earlier 429 held it back.
)

// Outcome is the result of one call.
type Outcome struct {
	Kind       Kind
	Fate       resilience.Fate
	Code       string        // the refusal, or why there was no answer
	Cause      string        // for an operator: the status or the error of a call that failed
	RetryAfter time.Duration // how long the wallet asks us to wait

	// On Success. A lookup that found nothing has no ID.
	ID        string
	Status    string // of a hold
	ExpiresAt time.Time
}

// Sent reports whether the request may have reached the wallet.
func (o Outcome) Sent() bool { return o.Fate >= resilience.Lost }

// Found reports whether the wallet showed the debit or hold.
func (o Outcome) Found() bool { return o.Kind == Success && o.ID != "" }

// Denied reports whether a lookup was answered, and the wallet said that it has no such debit or hold.
func (o Outcome) Denied() bool { return o.Kind == Success && o.ID == "" || o.Code == holdNotFound }

// health says what a reply counts as for the breaker.
func (o Outcome) health() resilience.Health {
	switch {
	case o.Code == InvalidRequest:
		return resilience.Unrevealed
	case o.Kind == Success || o.Kind == Rejected || o.Code == Mismatch:
		return resilience.Healthy
	}
	return resilience.Failing
}

// withoutBody has the outcome of each call that gave no body to read.
var withoutBody = [...]Outcome{
	resilience.NoTime:       {Kind: Unavailable, Code: "DEADLINE_EXCEEDED"},
	resilience.Busy:         {Kind: Unavailable, Code: "BULKHEAD_FULL"},
	resilience.BreakerOpen:  {Kind: Unavailable, Code: "BREAKER_OPEN"},
	resilience.Paused:       {Kind: Unavailable, Code: RateLimited},
	resilience.NotConnected: {Kind: Unavailable, Code: "NO_CONNECTION"},
	resilience.Lost:         {Kind: Ambiguous, Code: "NO_REPLY"},
	resilience.RateLimited:  {Kind: Unavailable, Code: RateLimited},
}
