package payment

import "time"

// Reason is why a payment was declined.
type Reason string

// The reasons. The last four are retryable under a new key.
const (
	InsufficientFunds  Reason = "INSUFFICIENT_FUNDS"
	AccountBlocked     Reason = "ACCOUNT_BLOCKED"
	AccountNotFound    Reason = "ACCOUNT_NOT_FOUND"
	CurrencyMismatch   Reason = "CURRENCY_MISMATCH"
	WalletRejected     Reason = "WALLET_REJECTED" // The wallet called our request invalid.
	FraudRejected      Reason = "FRAUD_REJECTED"
	ReversedBeforeAuth Reason = "REVERSED_BEFORE_AUTH"
	WalletUnavailable  Reason = "WALLET_UNAVAILABLE"
	WalletTimeout      Reason = "WALLET_TIMEOUT"
	FraudUnavailable   Reason = "FRAUD_UNAVAILABLE"
	DeadlineExceeded   Reason = "DEADLINE_EXCEEDED"
)

// Reasons lists every reason.
var Reasons = []Reason{
	InsufficientFunds, AccountBlocked, AccountNotFound, CurrencyMismatch, WalletRejected, FraudRejected, ReversedBeforeAuth,
	WalletUnavailable, WalletTimeout, FraudUnavailable, DeadlineExceeded,
}

// Retryable reports whether the same sale may succeed under a new key.
func (r Reason) Retryable() bool {
	return r == WalletUnavailable || r == WalletTimeout || r == FraudUnavailable || r == DeadlineExceeded
}

// HoldLife is how long a hold was asked to last, and how long the wallet says that it will.
type HoldLife struct{ Asked, Granted time.Duration }

// Short reports whether the wallet granted clearly less than was asked. A
// smaller gap is taken for the call's own latency, or for clocks that disagree.
func (l HoldLife) Short() bool { return l.Granted < l.Asked-l.Asked/10 }

// maxHoldLife bounds how long a wallet's expiresAt is believed.
const maxHoldLife = 365 * 24 * time.Hour

// Believed is the life that the ledger records.
func (l HoldLife) Believed() time.Duration {
	if l.Short() {
		return max(l.Granted, time.Millisecond)
	}
	return max(l.Asked, min(l.Granted, maxHoldLife))
}

// Approve decides a PENDING payment whose debit or hold the wallet has shown.
func (p *Payment) Approve(walletID string, life HoldLife) Change {
	var c Change
	if p.Mode == HoldCapture {
		c = p.to(Held)
		c.HoldFor = life.Believed()
		// A short hold's capture counts as overdue, which puts it ahead of those that have longer.
		c.enqueue(QueueWork, Due{After: min(0, c.HoldFor-life.Asked)})
	} else {
		c = p.to(Debited)
	}
	c.WalletID, c.AccountStatus = walletID, AccountApproved
	return c
}

// Decline decides a PENDING payment for which no money can have moved.
func (p *Payment) Decline(reason Reason) Change {
	c := p.to(Declined)
	c.Reason = reason
	c.NoteRefusal(string(reason))
	return c
}

// Abandon declines a PENDING payment for which money may have moved, or may
// yet. The compensator looks once nothing more can land.
func (p *Payment) Abandon(reason Reason) Change {
	c := p.to(ReversalPending)
	c.Reason = reason
	c.enqueue(QueueWork, Due{Since: Quiet})
	return c
}

// Answer is what the till was told. It is drawn only from fields that never
// change after the decision, so a replay needs no stored bytes.
func (p *Payment) Answer() string {
	if p.Reason != "" {
		return string(Declined)
	}
	return "APPROVED"
}

// Status is how a decided payment stands today, in the till's terms.
func (p *Payment) Status() string {
	if p.State == ReversalPending || p.State == Reversed {
		return string(p.State)
	}
	return p.Answer()
}
