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
	FraudRejected      Reason = "FRAUD_REJECTED"
	ReversedBeforeAuth Reason = "REVERSED_BEFORE_AUTH"
	WalletUnavailable  Reason = "WALLET_UNAVAILABLE"
	WalletTimeout      Reason = "WALLET_TIMEOUT"
	FraudUnavailable   Reason = "FRAUD_UNAVAILABLE"
	DeadlineExceeded   Reason = "DEADLINE_EXCEEDED"
)

// Retryable reports whether the same sale may succeed under a new key.
func (r Reason) Retryable() bool {
	return r == WalletUnavailable || r == WalletTimeout || r == FraudUnavailable || r == DeadlineExceeded
}

// Approve decides a PENDING payment whose debit or hold the wallet has shown.
func (p *Payment) Approve(walletID string, holdFor time.Duration) Change {
	var c Change
	if p.Mode == HoldCapture {
		c = p.to(Held)
		c.HoldFor = holdFor
		c.enqueue(QueueWork, Due{})
	} else {
		c = p.to(Debited)
	}
	c.WalletID, c.Word = walletID, AccountApproved
	return c
}

// Decline decides a PENDING payment for which no money can have moved.
func (p *Payment) Decline(reason Reason) Change {
	c := p.to(Declined)
	c.Reason = reason
	c.hear(string(reason))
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
