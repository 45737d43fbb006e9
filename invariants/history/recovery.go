package history

// Recovery is what a fault took from the ledger, and how the runbook's procedure went.
type Recovery struct {
	// Window is from when the last session on the old ledger had ended, until `recover resume` was given.
	Window
	CutAt      Time `json:"cutAt"`      // when the instances began to lose the old ledger
	ExportedAt Time `json:"exportedAt"` // when the sink's events were exported
	ServingAt  Time `json:"servingAt"`  // when the instances were ready again

	// These compare the ledger as it last stood with the one that replaced it, before any import.
	Lost          []Loss   `json:"lost,omitempty"`
	LostReversals []string `json:"lostReversals,omitempty"` // the ids of those whose row or answer was lost
	Open          []string `json:"open,omitempty"`          // the ids of the payments that a request or a worker may have had in hand

	Failures []string `json:"failures,omitempty"` // the steps that did not go as the runbook says
}

// Happened reports whether the ledger went back.
func (r *Recovery) Happened() bool { return r.From != 0 }

// Loss is a payment, as it last stood, whose row or whose latest changes of state were lost.
type Loss struct {
	Payment
	Events     int  `json:"events"`
	KeptEvents int  `json:"keptEvents"`
	KeptRow    bool `json:"keptRow"`
}
