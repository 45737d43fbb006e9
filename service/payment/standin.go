package payment

import (
	"time"

	"safeledger/service/switches"
)

// Limit names a condition of stand-in that a sale missed.
type Limit string

// The limits, in the order in which they are tried.
const (
	SwitchedOff    Limit = "switched-off"
	OtherCurrency  Limit = "currency"
	OverFloor      Limit = "floor"
	UnpaidDebt     Limit = "unpaid-debt"
	RefusedAccount Limit = "refused-account"
	UnknownAccount Limit = "unknown-account"
	AccountCap     Limit = "account-cap"
	AccountCount   Limit = "account-count"
	GlobalCap      Limit = "global-cap"
)

// Standing is what the approving transaction reads, under the stand-in lock.
// Amounts are exposure in the sale's currency.
type Standing struct {
	Switches switches.Switches
	Now      time.Time

	ApprovedAt time.Time // the wallet last approved the account in this currency no earlier than this
	RefusedAt  time.Time // and last called it short of funds, blocked or unknown no later than this
	InDebt     bool      // one of its payments is an unpaid stand-in, and no operator has lifted that bar

	AccountAmount, AccountCount, GlobalAmount int64
}

// UnpaidStandIn reports whether the payment bars its account from stand-in: it
// is unrecovered or written off, and has been neither collected nor reversed since.
func (p *Payment) UnpaidStandIn() bool {
	return (p.State == StandInUnrecovered || p.Exposure == ExposureWrittenOff) && p.State != Debited && p.State != Reversed
}

// StandIn decides a PENDING payment for which the wallet was certainly unavailable.
func (p *Payment) StandIn(s Standing, knownFor time.Duration) Change {
	if limit := s.Missed(&p.Sale, knownFor); limit != "" {
		return p.Unavailable(limit)
	}
	c := p.to(StandInApproved)
	c.Mode, c.Exposure, c.ExposureDelta = StandIn, ExposureOpen, 1
	c.enqueue(QueueWork, Due{})
	return c
}

// Unavailable declines a payment that could not stand in.
func (p *Payment) Unavailable(missed Limit) Change {
	c := p.Decline(WalletUnavailable)
	c.Limit = missed
	return c
}

// Missed is the stand-in rule: the first limit that a sale misses, or none if it may stand in.
// It takes pointers because the what-if report calls it billions of times.
func (s *Standing) Missed(sale *Sale, knownFor time.Duration) Limit {
	switch limits := &s.Switches; {
	case !limits.StandIn:
		return SwitchedOff
	case sale.Currency != limits.Currency:
		return OtherCurrency
	case sale.Amount > limits.Floor:
		return OverFloor
	case s.InDebt:
		return UnpaidDebt
	case !s.RefusedAt.IsZero() && !s.ApprovedAt.After(s.RefusedAt):
		return RefusedAccount
	case s.ApprovedAt.Before(s.Now.Add(-knownFor)):
		return UnknownAccount
	case s.AccountAmount+sale.Amount > limits.AccountCap:
		return AccountCap
	case s.AccountCount+1 > limits.AccountCount:
		return AccountCount
	case s.GlobalAmount+sale.Amount > limits.GlobalCap:
		return GlobalCap
	}
	return ""
}
