package history

// Ledger is the service's database at the end of a run, or a range of a
// production one. Its times are corrected for a known clock offset.
type Ledger struct {
	Payments  []Payment // in order of ID
	Events    []Event   // in order of PaymentID, then Seq
	Reversals []Reversal
	Exposure  []Exposure
	Switches  []SwitchChange // oldest first; before the first, every switch is off or zero
}

// Payment is one row of the payment table. A tombstone, which is the row left by reversing an
// unknown key, has no account and amount 0.
type Payment struct {
	ID       string `json:"id"`
	Key      string `json:"key"`
	Account  string `json:"account"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Mode     string `json:"mode"`             // DIRECT_DEBIT, HOLD_CAPTURE or STAND_IN
	State    string `json:"state"`            // a state of the payment state machine
	Reason   string `json:"reason,omitempty"` // the decline reason; none if approved or PENDING
	// Limit names the stand-in condition that declined the sale: switched-off,
	// currency, floor, unpaid-debt, refused-account, unknown-account, account-cap,
	// account-count or global-cap.
	Limit    string `json:"limit,omitempty"`
	WalletID string `json:"walletId,omitempty"` // of the debit or the hold
	CreditID string `json:"creditId,omitempty"`
	// Exposure is empty unless the sale was approved in stand-in. Then it is OPEN while it counts
	// toward the caps, and RELEASED or WRITTEN_OFF from ReleasedAt.
	Exposure string `json:"exposure,omitempty"`
	Drifted  bool   `json:"drifted,omitempty"`
	Queue    string `json:"queue,omitempty"` // pending, work, dead, audit, or none

	CreatedAt  Time `json:"createdAt"`
	DecidedAt  Time `json:"decidedAt"`
	ChangedAt  Time `json:"changedAt"` // of the last change of state
	ReleasedAt Time `json:"releasedAt,omitempty"`

	Scope     string `json:"scope,omitempty" since:"2"`
	Attempts  int    `json:"attempts,omitempty" since:"2"`
	LastError string `json:"lastError,omitempty" since:"2"`
	DueAt     Time   `json:"dueAt,omitempty" since:"2"`
}

// Event is one outbox row. Seq counts from 1 within a payment.
type Event struct {
	PaymentID string `json:"paymentId"`
	Seq       int    `json:"seq"`
	At        Time   `json:"at"`
	// Type is PaymentApproved, PaymentDeclined, PaymentCaptured,
	// PaymentCaptureFailed, PaymentReversalRequested, PaymentReversed,
	// StandInRecovered, StandInUnrecovered, PaymentCollected or ReconciliationDriftDetected.
	Type string `json:"type"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Reversal is one till's request to undo a payment.
type Reversal struct {
	ID        string `json:"id"`
	Key       string `json:"key"`
	PaymentID string `json:"paymentId"` // none if it was never answered
	Completed bool   `json:"completed"`
}

// Exposure is one of the ledger's stand-in counters. It is for one account or, if Account is
// empty, for the whole currency.
type Exposure struct {
	Currency string `json:"currency"`
	Account  string `json:"account,omitempty"`
	Amount   int64  `json:"amount"` // outstanding plus unrecovered
	Count    int    `json:"count"`
	Approved int64  `json:"approved"` // the total ever approved
}

// SwitchChange is one audited change, with all the values in force after it.
type SwitchChange struct {
	At      Time   `json:"at"`
	Who     string `json:"who"`
	Why     string `json:"why"`
	Changed string `json:"changed"` // NAME=VALUE pairs

	KillSwitch   bool   `json:"killSwitch"`
	HoldPercent  int    `json:"holdPercent"`
	StandIn      bool   `json:"standIn"`
	Currency     string `json:"currency"`
	Floor        int64  `json:"floor"`
	AccountCap   int64  `json:"accountCap"`
	AccountCount int    `json:"accountCount"`
	GlobalCap    int64  `json:"globalCap"`
}
