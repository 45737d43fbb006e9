package payment

import "fmt"

// Redrive gives DEAD work a fresh run of attempts, starting now.
func (p *Payment) Redrive() (Change, error) {
	if err := p.needDead(); err != nil {
		return Change{}, err
	}
	c := p.stay()
	c.enqueue(QueueWork, Due{})
	return c, nil
}

// Close ends DEAD work that an operator has settled by other means, or given
// up. A refund stays REVERSAL_PENDING: REVERSED would say that the wallet
// shows the money returned, and it does not.
func (p *Payment) Close() (Change, error) {
	if err := p.needDead(); err != nil {
		return Change{}, err
	}
	var c Change
	switch p.State {
	case Held, Capturing:
		c = p.FailCapture()
	case StandInApproved:
		// A posting whose reply was lost may have landed, so it is audited like any other.
		c = p.to(StandInUnrecovered)
		c.Absent, c.Audits = true, 0
		c.enqueue(QueueAudit, Due{Since: Quiet})
	case StandInUnrecovered, CaptureFailed:
		c = p.closeCollection()
	default:
		c = p.stay()
		c.enqueue(NoQueue, Due{})
	}
	c.LastError = p.LastError
	return c, nil
}

// WriteOff stops a stand-in that nothing is recovering from counting toward
// the caps: an unrecovered one, or one whose refund was closed.
func (p *Payment) WriteOff() (Change, error) {
	switch {
	case p.Exposure != ExposureOpen:
		return Change{}, fmt.Errorf("payment %s has no open stand-in exposure to write off", p.ID)
	case p.Queue == QueueWork || p.Queue == QueueDead:
		return Change{}, fmt.Errorf("payment %s is %s and its work is still open; only an unrecovered stand-in can be written off", p.ID, p.State)
	}
	c := p.stay()
	c.endExposure(ExposureWrittenOff)
	c.Due = Due{Since: LastChange, After: p.DueAt.Sub(p.ChangedAt)} // a scheduled audit keeps its time
	if p.Queue == NoQueue {
		c.Due = Due{}
	}
	return c, nil
}

// AuditAgain looks once more for the debit or hold of a reversed payment whose audits have all found nothing.
func (p *Payment) AuditAgain() (Change, error) {
	if p.State != Reversed || !p.Absent || p.Queue != NoQueue {
		return Change{}, fmt.Errorf("payment %s is %s, and was not given up as never debited", p.ID, p.State)
	}
	c := p.stay()
	c.enqueue(QueueAudit, Due{})
	return c, nil
}

func (p *Payment) needDead() error {
	if p.Queue != QueueDead {
		return fmt.Errorf("payment %s is %s and has no DEAD work", p.ID, p.State)
	}
	return nil
}
