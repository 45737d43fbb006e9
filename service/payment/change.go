package payment

import (
	"runtime"
	"time"
)

// Change is one guarded transaction: the row as it shall be, and all that
// must commit with it. It applies only while the stored Version is still
// Payment.Version. The store sets the row's times from its own clock.
type Change struct {
	Payment
	From          State
	Event         EventType // none: nothing is published
	Due           Due       // of the work in Payment.Queue
	HoldFor       time.Duration
	ExposureDelta int32 // 1 reserves the amount under the caps, -1 frees it
	AccountStatus AccountStatus
	// Origin is the top of the stack that decided the change, which is gone by the time of the commit. It is
	// never stored. A report on a failure uses it to name the code.
	Origin [5]uintptr `json:"-"`
}

// Due is when work falls due, on the ledger's clock: so long After the moment that Since names.
type Due struct {
	Since DueFrom
	After time.Duration
}

// DueFrom names a moment that only the ledger knows.
type DueFrom int32

// The moments.
const (
	Now        DueFrom = iota
	Quiet              // the payment's QuietAt
	LastChange         // its ChangedAt, this change included
)

// AccountStatus is what the wallet has just said about the account itself.
type AccountStatus int32

// The statuses.
const (
	NothingSaid AccountStatus = iota
	AccountApproved
	AccountRefused // without funds, blocked or unknown
)

// stay changes p without changing its state.
func (p *Payment) stay() Change {
	const ownFrames = 2
	var origin [len(Change{}.Origin)]uintptr
	runtime.Callers(ownFrames, origin[:])
	return Change{Payment: *p, From: p.State, Origin: origin}
}

// to moves p along an edge, and ends the work that it had.
func (p *Payment) to(state State) Change {
	c := p.stay()
	c.State = state
	c.publish(eventOf(p.State, state))
	c.enqueue(NoQueue, Due{})
	if state == Debited || state == Reversed {
		c.endExposure(ExposureReleased)
	}
	return c
}

func (c *Change) publish(event EventType) {
	c.Event = event
	c.Events++
}

func (c *Change) enqueue(queue Queue, due Due) {
	c.Queue, c.Due, c.Attempts, c.LastError = queue, due, 0, ""
}

// endExposure frees the amount once, whatever happens to the payment later.
func (c *Change) endExposure(how Exposure) {
	if c.Exposure == ExposureOpen {
		c.Exposure, c.ExposureDelta = how, -1
	}
}

// NoteRefusal notes a refusal that ends the account's standing for stand-in.
func (c *Change) NoteRefusal(refusal string) {
	if r := Reason(refusal); r == InsufficientFunds || r == AccountBlocked || r == AccountNotFound {
		c.AccountStatus = AccountRefused
	}
}
