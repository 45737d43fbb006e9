package history

import "time"

// Hit is a fault acting on one call, or on a whole instance. Faults on single wallet
// requests are not among the hits, since the wallet's journal records those.
type Hit struct {
	Window          // from when the call was held up or failed until it was over
	Fault    int    `json:"fault"`              // an index into History.Faults
	Instance int    `json:"instance,omitempty"` // 0 if it is not known
	Call     string `json:"call"`               // an operation of the wallet, or one of the Call constants
	// Sale is the Number of the sale whose till's request made the call, if one did.
	Sale      int           `json:"sale,omitempty"`
	PaymentID string        `json:"paymentId,omitempty"` // of the payment that the call was about, if known
	Delay     time.Duration `json:"delay,omitempty"`     // added to the call; for a sink's 429, its Retry-After
	Error     string        `json:"error,omitempty"`     // Refused or Unconfirmed; empty if the call was only delayed
}

// The calls that a Hit can name, besides the wallet's operations.
const (
	// CallAny stands for all that the instance did through the link or in the process that the fault acts on.
	CallAny = "any"

	CallFraud  = "fraud"
	CallNotify = "notify"
	CallSink   = "sink"

	// The rest are calls to the database.
	CallScope        = "scope"
	CallBegin        = "begin"
	CallLoad         = "load"
	CallCommit       = "commit"
	CallSaveReversal = "save-reversal"
	CallReversal     = "reversal"
	CallClaim        = "claim"
	CallOverdue      = "overdue"
	CallSync         = "sync"
	CallUndelivered  = "undelivered"
	CallDelivered    = "delivered"
	CallPrune        = "prune"
	CallStats        = "stats"
)

// The errors of a Hit.
const (
	Refused     = "refused"     // The caller was told at once that the call failed, and it had no effect.
	Unconfirmed = "unconfirmed" // The caller cannot know whether the call took effect.
)

// Command is one thing that an operator tried.
type Command struct {
	Window
	Fault     int    `json:"fault"` // an index into History.Faults, whose Kind names the command
	PaymentID string `json:"paymentId,omitempty"`
	Scope     string `json:"scope,omitempty"` // whose key was revoked
	// Before and After are the payment as the ledger showed it just before and just after.
	Before  Standing `json:"before,omitzero"`
	After   Standing `json:"after,omitzero"`
	Done    bool     `json:"done,omitempty"`
	Audited bool     `json:"audited,omitempty"` // The audit trail gained a line for it.
}

// Standing is the part of a Payment that an operator's command depends on and changes.
type Standing struct {
	State    string `json:"state"`
	Queue    string `json:"queue,omitempty"`
	Exposure string `json:"exposure,omitempty"`
	Work     string `json:"work,omitempty"` // as the operator's lists name it

	// These are as in an Item.
	HoldEnded bool   `json:"holdEnded,omitempty" since:"2"`
	Absent    bool   `json:"absent,omitempty" since:"2"`
	LastError string `json:"lastError,omitempty" since:"2"`
}
