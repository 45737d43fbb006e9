package payment

import "time"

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
	Word          Word
}

// Due is a moment on the ledger's clock: After past Since.
type Due struct {
	Since Mark
	After time.Duration
}

// Mark is a moment that only the ledger knows.
type Mark int32

// The marks.
const (
	Now        Mark = iota
	Quiet           // the payment's QuietAt
	LastChange      // its ChangedAt, this change included
)

// Word is what the wallet has just said about the account itself.
type Word int32

// The words.
const (
	NoWord Word = iota
	AccountApproved
	AccountRefused // without funds, blocked or unknown
)

// stay changes p without changing its state.
func (p *Payment) stay() Change { return Change{Payment: *p, From: p.State} }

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
		c.Word = AccountRefused
	}
}
