package payment

import "fmt"

// A collection is an operator's attempt at money that the service has given up on. The
// payment keeps its state meanwhile, so it still counts as unpaid. Every attempt uses the
// payment's one reference, so however many are made, at most one takes the money.

// Unpaid reports whether the payment was approved and the service has given up on taking its money.
func (p *Payment) Unpaid() bool { return p.State == StandInUnrecovered || p.State == CaptureFailed }

// Collecting reports whether a collection is under way.
func (p *Payment) Collecting() bool {
	return p.Unpaid() && (p.Queue == QueueWork || p.Queue == QueueDead)
}

// OnHold reports whether the wallet knows the payment by a hold, and not by a debit.
func (p *Payment) OnHold() bool { return p.Mode == HoldCapture && p.EndedHoldID == "" }

// AtWallet is the payment as wallet calls must see it. One whose hold has ended is a direct debit there.
func (p *Payment) AtWallet() *Payment {
	if p.EndedHoldID == "" {
		return p
	}
	debit := *p
	debit.Mode = DirectDebit
	return &debit
}

// Collect has a worker try once more to take the money.
func (p *Payment) Collect() (Change, error) {
	if !p.Unpaid() || p.Collecting() {
		return Change{}, fmt.Errorf("payment %s is %s; only an unrecovered stand-in or a failed capture can be collected", p.ID, p.State)
	}
	c := p.stay()
	c.CollectionAsked, c.Absent = true, false
	c.enqueue(QueueWork, Due{})
	return c, nil
}

// DebitInstead books that a collection has seen the hold end uncaptured. Only then is a debit safe.
func (p *Payment) DebitInstead() Change {
	c := p.stay()
	c.EndedHoldID, c.WalletID = p.WalletID, ""
	c.enqueue(QueueWork, Due{})
	return c
}

// closeCollection ends one that is DEAD. A debit whose reply was lost may have landed, so it is audited.
func (p *Payment) closeCollection() Change {
	c := p.stay()
	c.enqueue(NoQueue, Due{})
	if !p.OnHold() {
		c.Absent, c.Audits = true, 0
		c.enqueue(QueueAudit, Due{Since: Quiet})
	}
	return c
}
