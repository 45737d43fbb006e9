package reconcile

import (
	"time"

	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/statement"
)

// certainty is what the ledger knows of one movement.
type certainty int

const (
	notMade  certainty = iota
	made               // The wallet has confirmed it.
	underWay           // Open work may have made it, or may yet.
	// bothOrNeither is for a reversed payment that names no movement. It had none, or it was rebuilt from events that name none.
	bothOrNeither
)

// expected is one movement as the ledger has it. If it was made, that was between earliest and latest.
type expected struct {
	certainty
	kind             statement.Type
	earliest, latest time.Time
}

// longestRefund is how long before it was booked a refund is taken to have been paid, if no event says when it was asked for.
const longestRefund = 24 * time.Hour

// expect says what a payment has taken, and what it has returned.
func expect(p *postgres.Booked) (take, refund expected) {
	take = expected{kind: statement.Debit, earliest: p.CreatedAt, latest: latestTake(&p.Payment)}
	refund = expected{kind: statement.Credit, earliest: earliestRefund(p), latest: p.ChangedAt}
	if p.OnHold() {
		take.kind = statement.Capture
	}
	switch p.State {
	case payment.Debited, payment.Captured:
		take.certainty = made
	case payment.Pending, payment.Held, payment.Capturing, payment.StandInApproved:
		take.certainty = underWay
	case payment.StandInUnrecovered, payment.CaptureFailed:
		if p.Collecting() {
			take.certainty = underWay
		}
	case payment.ReversalPending:
		if take.certainty = underWay; approvedDebit(&p.Payment) || p.WalletID != "" && (!p.OnHold() || p.WasCaptured) {
			take.certainty = made
		}
		if p.Queue != payment.NoQueue { // Otherwise an operator has settled it another way.
			refund.certainty, refund.earliest = underWay, p.ChangedAt
		}
	case payment.Reversed:
		if p.CreditID != "" || approvedDebit(&p.Payment) || p.OnHold() && p.WasCaptured {
			take.certainty, refund.certainty = made, made
		} else if p.WalletID == "" {
			take.certainty, refund.certainty = bothOrNeither, bothOrNeither
		}
	case payment.Declined:
	}
	return take, refund
}

// approvedDebit reports whether the till was answered on the strength of a debit.
func approvedDebit(p *payment.Payment) bool {
	return p.Mode == payment.DirectDebit && p.Reason == "" && p.State != payment.Pending
}

// latestTake is the first moment at which the ledger is known to have seen the payment's debit or capture.
func latestTake(p *payment.Payment) time.Time {
	switch {
	case approvedDebit(p) && !p.DecidedAt.IsZero():
		return p.DecidedAt
	case p.Exposure == payment.ExposureReleased && !p.Drifted && !p.ReleasedAt.IsZero():
		return p.ReleasedAt
	case p.State == payment.Debited || p.State == payment.Captured:
		return p.ChangedAt
	case p.OnHold() && !p.HoldExpiresAt.IsZero() && p.HoldExpiresAt.Before(p.ChangedAt):
		return p.HoldExpiresAt
	case p.State == payment.ReversalPending && p.QuietAt.After(p.ChangedAt):
		return p.QuietAt
	}
	return p.ChangedAt
}

func earliestRefund(p *postgres.Booked) time.Time {
	switch assumed := p.ChangedAt.Add(-longestRefund); {
	case p.Scope == operate.RefundScope: // The lost payment may have had a refund of its own.
		return p.CreatedAt
	case !p.RefundAskedAt.IsZero():
		return p.RefundAskedAt
	case assumed.After(p.CreatedAt):
		return assumed
	}
	return p.CreatedAt
}
