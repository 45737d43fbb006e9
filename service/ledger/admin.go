package ledger

import (
	"context"
	"time"

	"safeledger/service/payment"
	"safeledger/service/switches"
)

// Admin sets a ledger up and reads it from outside.
type Admin interface {
	// IssueKey stores the hash of a till key, and records who made it and why.
	IssueKey(ctx context.Context, scope string, keyHash [32]byte, who, why string) error
	// SetSwitches validates changes against the present values and records them.
	SetSwitches(ctx context.Context, changes map[string]string, who, why string) error
	Stats(context.Context) (Stats, error)
	// Export shows v one consistent, read-only snapshot.
	Export(ctx context.Context, r Range, v Visitor) error
}

// UndeliveredCap is where Stats stops counting undelivered events, so that
// its cost does not grow while there is no sink.
const UndeliveredCap = 10_000

// Stats is what is open now. Its cost follows open work, not history.
type Stats struct {
	Open                      []Open     // in order of queue, then state; audits are left out
	Exposure                  []Exposure // each currency's total
	Drifted                   int
	CaptureFailed             int
	ClosedRefunds             []Owed // in order of currency
	Undelivered               int    // but for those that are parked
	OldestUndelivered         time.Duration
	StuckEvents, ParkedEvents int // refused and still being tried; set aside by an operator
}

// Owed adds up payments of one currency.
type Owed struct {
	Currency string
	Count    int
	Amount   int64
}

// Open counts the payments in one state and queue.
type Open struct {
	Queue  payment.Queue
	State  payment.State
	Count  int
	Oldest time.Duration // since the earliest entered the state
}

// Exposure is a stand-in counter: an account's, or with no Account the currency's.
type Exposure struct {
	Currency string
	Account  string
	Amount   int64 // outstanding plus unrecovered
	Count    int64
	Approved int64 // ever
}

// SwitchChange is one audited change, and the values in force after it.
type SwitchChange struct {
	Version  int64
	At       time.Time
	Who, Why string
	Changed  string // NAME=VALUE pairs
	Switches switches.Switches
}

// Range picks payments created in [From, To). A zero time is an open end.
type Range struct {
	From, To    time.Time
	StandInOnly bool // only stand-ins, and sales that missed a stand-in condition
}

// Visitor receives an export: the range's payments in order of ID, their
// events and reversals likewise, and all counters and switch changes.
type Visitor struct {
	Payment  func(*payment.Payment)
	Event    func(Event)
	Reversal func(r payment.Reversal, completed bool)
	Exposure func(Exposure)
	Switches func(SwitchChange)
}
