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
	Unavailable Kind = "unavailable" // never sent, or the wallet itself said UNAVAILABLE
)

// The statuses of a hold.
const (
	Held     = "HELD"
	Captured = "CAPTURED"
	Released = "RELEASED"
	Expired  = "EXPIRED"
)

// Mismatch is the Code of a call that met another movement under our reference.
const Mismatch = "REFERENCE_REUSED"

// Outcome is the result of one call.
type Outcome struct {
	Kind Kind
	Fate resilience.Fate
	Code string // the refusal, or why there was no answer

	// On Success. A lookup that found nothing has no ID.
	ID        string
	Status    string // of a hold
	ExpiresAt time.Time
}

// Sent reports whether the request may have reached the wallet.
func (o Outcome) Sent() bool { return o.Fate >= resilience.Lost }

// Found reports whether the wallet showed the debit or hold.
func (o Outcome) Found() bool { return o.Kind == Success && o.ID != "" }

var unanswered = [...]Outcome{
	resilience.NoTime:       {Kind: Unavailable, Code: "DEADLINE_EXCEEDED"},
	resilience.Busy:         {Kind: Unavailable, Code: "BULKHEAD_FULL"},
	resilience.BreakerOpen:  {Kind: Unavailable, Code: "BREAKER_OPEN"},
	resilience.NotConnected: {Kind: Unavailable, Code: "NO_CONNECTION"},
	resilience.Lost:         {Kind: Ambiguous, Code: "NO_REPLY"},
}
