// Package payment is the money rules as pure functions. Each takes a payment
// as the ledger last showed it and returns the Change to commit.
package payment

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"
)

// Mode is how a payment takes its money.
type Mode string

// The modes.
const (
	DirectDebit Mode = "DIRECT_DEBIT"
	HoldCapture Mode = "HOLD_CAPTURE"
	StandIn     Mode = "STAND_IN"
)

// Queue says who must act next on a payment. A payment has at most one piece
// of open work, kept on its own row, so none can be left open without it.
type Queue string

// The queues.
const (
	NoQueue      Queue = ""
	QueuePending Queue = "pending" // its request; the sweeper once overdue
	QueueWork    Queue = "work"    // a worker, to move money
	QueueDead    Queue = "dead"    // an operator; the reconciler once overdue
	QueueAudit   Queue = "audit"   // a worker, to look again
)

// Exposure is a stand-in's part in the caps.
type Exposure string

// A payment that was never stood in has the empty Exposure.
const (
	ExposureOpen       Exposure = "OPEN"
	ExposureReleased   Exposure = "RELEASED"
	ExposureWrittenOff Exposure = "WRITTEN_OFF"
)

// Sale is what a till asks for. Two requests mean the same when their Sales are equal.
type Sale struct {
	Account  string
	Amount   int64 // minor units
	Currency string
}

// Payment is one row of the ledger. Its times are the database's.
type Payment struct {
	ID    uuid.UUID
	Scope string
	Key   string
	Sale  // zero in a tombstone

	// Version rises with every change and every claim. It is the guard: both
	// the expected state and the worker's claim token.
	Version int32
	State   State
	Mode    Mode
	Reason  Reason // why it was declined; none if approved
	Limit   Limit  // the stand-in condition that it missed

	WalletID string // of the debit or the hold
	CreditID string
	// EndedHoldID is set once an operator's collection has found that the hold ended
	// uncaptured. The payment then takes its money by a debit, which WalletID names.
	EndedHoldID string
	Exposure    Exposure

	Events   int32 // published so far
	Closures int32 // times it has become REVERSED
	Absent   bool  // closed on the wallet's "not found", and not yet proved wrong
	Drifted  bool  // proved wrong
	Audits   int32 // done since it was closed
	// WasCaptured is set when a reversal learns that the hold was captured. Only a credit can undo it then.
	WasCaptured bool
	// CollectionAsked is set once an operator has asked for the money of an unpaid payment to be collected.
	CollectionAsked bool

	Queue     Queue
	Attempts  int32
	LastError string

	CreatedAt     time.Time
	DecidedAt     time.Time
	ChangedAt     time.Time // of the last change of state
	DueAt         time.Time // of its work, or the end of a claim's lease
	QuietAt       time.Time // after this, no call of ours can still land
	HoldExpiresAt time.Time // a full TTL after the decision, or sooner if the wallet said so
	ReleasedAt    time.Time // when its exposure stopped counting
}

// Tombstone reports whether a reversal took the key before any payment did.
func (p *Payment) Tombstone() bool { return p.Sale == Sale{} }

// NewID is a version 7 UUID. The caller gives time and randomness, so that a
// simulation can repeat it.
func NewID(now time.Time, random func() uint64) uuid.UUID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], uint64(now.UnixMilli())<<16|0x7000|uint64(now.Nanosecond()%1e6*4096/1e6))
	binary.BigEndian.PutUint64(id[8:], random()>>2|1<<63)
	return id
}
