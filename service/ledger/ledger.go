// Package ledger is the store's contract: a few atomic operations. A store
// applies changes, tells the time, and decides nothing.
//
// Whatever an operation returns is durable. An error other than those named
// here leaves the operation's fate unknown: it may have committed, or may yet.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/google/uuid"

	"safeledger/service/payment"
	"safeledger/service/switches"
)

var (
	// ErrNotFound means that there is no such row in that scope.
	ErrNotFound = errors.New("not in the ledger")
	// ErrGuardLost means that the payment changed first, and nothing was written.
	ErrGuardLost = errors.New("the payment has changed since it was read")
)

// Store is all that a serving instance needs.
type Store interface {
	// Begin inserts the intent, or returns ErrGuardLost if its key is taken.
	// The stored row has Version 0.
	Begin(context.Context, Intent) error
	// Load reads a payment under its row's lock. Unlike a plain read, that waits
	// for a commit in progress and for the standby.
	Load(context.Context, Ref) (payment.Payment, error)
	// Commit applies one change, or returns ErrGuardLost. It refuses a change that fails its Check.
	Commit(context.Context, payment.Change) error
	// CommitStandIn reads p's standing, and commits what decide makes of it,
	// in one transaction that excludes other stand-ins and switch changes.
	CommitStandIn(ctx context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error)

	// SaveReversal inserts r, or fills in the answer of an unanswered reversal
	// with the same key and target. It returns the row that holds the key.
	SaveReversal(ctx context.Context, r payment.Reversal) (payment.Reversal, error)
	// Reversal reads one.
	Reversal(ctx context.Context, scope string, id uuid.UUID) (payment.Reversal, error)

	// Claim leases due work, lane by lane and oldest first within each. It takes
	// HELD to CAPTURING, and arms every capture, stand-in posting and collection.
	Claim(context.Context, Lease) (iter.Seq[payment.Claim], error)
	// Overdue lists payments whose time has come, oldest first.
	Overdue(ctx context.Context, which Overdue, limit int) ([]payment.Payment, error)

	// Scope finds the scope of an unrevoked till key.
	Scope(ctx context.Context, keyHash [32]byte) (string, error)
	// Sync records the switch version that an instance has applied, and reads the current routing.
	Sync(ctx context.Context, instance string, applied int64) (Routing, error)

	// Undelivered takes or renews the relay's lease, picks events that are due,
	// and lists all the undelivered events of their payments, in an order that keeps
	// each payment's. While another holds the lease, or the relay is paused, it lists none.
	Undelivered(context.Context, RelayLease) ([]Notice, error)
	// Relayed records what became of some events.
	Relayed(context.Context, RelayReport) error
	// Prune deletes up to limit events, of payments with no open work, that
	// were delivered longer ago than keep, and returns how many.
	Prune(ctx context.Context, keep time.Duration, limit int) (int, error)

	Stats(context.Context) (Stats, error)
}

// Intent is a new PENDING payment or a tombstone.
type Intent struct {
	payment.Payment
	QuietAfter time.Duration // arms the request's wallet call
	DueAfter   time.Duration // when the sweeper may take it
}

// Ref names a payment within a scope: by Key, or with no Key by ID.
type Ref struct {
	Scope string
	Key   string
	ID    uuid.UUID
}

// Lease asks for work.
type Lease struct {
	Limit      int         // over all lanes
	Lanes      []LaneLimit // in the order in which they are served, each at most once
	For        time.Duration
	QuietAfter time.Duration
}

// LaneLimit asks for up to Limit items of one lane.
type LaneLimit struct {
	Lane  payment.Lane
	Limit int
	Skip  []string // accounts whose work is to be left
}

// Overdue is a list that Store.Overdue can make.
type Overdue int

// The lists.
const (
	StaleRequests Overdue = iota // PENDING past DueAt
	DeadWork                     // DEAD past DueAt
	ExpiredHolds                 // HELD past HoldExpiresAt
)

// Routing is what decides a new payment's mode.
type Routing struct {
	Switches   switches.Switches
	Version    int64
	CaptureLag time.Duration // how long the open hold nearest to expiry has waited
	Backlog    payment.Backlog
}

// A capture is stuck if it is DEAD, has failed StuckAttempts times, or has failed and began over StuckAfter ago.
const (
	StuckAttempts = 3
	StuckAfter    = 30 * time.Second
)

// Event is one outbox row.
type Event struct {
	PaymentID uuid.UUID
	Seq       int32 // from 1 within the payment
	At        time.Time
	Type      payment.EventType
	From, To  payment.State
}

// Movements is the wallet's ids that an event announces. They let a lost payment be rebuilt from its events.
type Movements struct{ WalletID, CreditID string }

// Movements gives the same ids for an event however its payment has changed since.
func (e Event) Movements(p *payment.Payment) Movements {
	switch {
	case e.To == payment.Held:
		return Movements{WalletID: cmp.Or(p.EndedHoldID, p.WalletID)}
	case e.To == payment.Debited, e.To == payment.Captured, e.Type == payment.EventDrift:
		return Movements{WalletID: p.WalletID}
	case e.To == payment.Reversed && e.Seq == p.Events && !p.Absent: // Only a closure on absence has events after it.
		return Movements{p.WalletID, p.CreditID}
	}
	return Movements{}
}

// Notice is an event with the facts of its payment that never change once it is decided.
type Notice struct {
	Event
	payment.Sale
	Scope, Key string
	Mode       payment.Mode
	Reason     payment.Reason
	Movements

	Attempts int32         // that have failed
	Wait     time.Duration // until it is due, up to an hour
}

// RelayLease asks for events to send.
type RelayLease struct {
	Holder string
	For    time.Duration
	// Fresh and Retries are the most events to pick of those never deferred, and of those due again.
	Fresh, Retries int
}

// RelayReport is what a relay has to record.
type RelayReport struct {
	Holder    string
	Delivered []Event
	Deferred  []Deferral
	Yield     bool          // gives up the lease, so that another instance may try
	Pause     time.Duration // with Yield: how long no instance is to send
}

// Deferral puts an event off.
type Deferral struct {
	Event
	Wait    time.Duration
	Failure string // why an attempt failed; empty if none did
}
