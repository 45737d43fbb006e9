package payment

import "github.com/google/uuid"

// Reversal is one till's request to undo a payment.
type Reversal struct {
	ID     uuid.UUID
	Scope  string
	Key    string
	Target string // the payment as the till named it; requests with equal targets mean the same

	// The rest is set once, when the reversal has taken effect.
	PaymentID uuid.UUID
	// Awaits is the payment's Closures count that completes it; 0 if it was
	// complete at once. The count only rises, so COMPLETED stays COMPLETED.
	Awaits int32
}

// Answered reports whether the reversal has taken effect.
func (r Reversal) Answered() bool { return r.PaymentID != uuid.Nil }

// Completed reports whether the reversal is done, given its payment's Closures.
func (r Reversal) Completed(closures int32) bool { return r.Answered() && closures >= r.Awaits }

// Tombstone takes a key that a reversal named before any payment did.
func Tombstone(id uuid.UUID, scope, key string) Payment {
	return Payment{ID: id, Scope: scope, Key: key, State: Declined, Mode: DirectDebit, Reason: ReversedBeforeAuth}
}

// Reverse is a till's reversal of p in any state. It returns the change, if
// one is needed, and the reversal's Awaits.
func (p *Payment) Reverse() (c Change, needed bool, awaits int32) {
	switch p.State {
	case Declined, Reversed:
		return c, false, 0
	case ReversalPending:
		return c, false, p.Closures + 1
	case Pending:
		return p.Abandon(ReversedBeforeAuth), true, p.Closures + 1
	default:
		c = p.to(ReversalPending)
		c.WasCaptured = p.State == Captured || p.EndedHoldID != ""
		c.enqueue(QueueWork, Due{})
		if p.WalletID == "" {
			c.Due.Since = Quiet
		}
		return c, true, p.Closures + 1
	}
}
