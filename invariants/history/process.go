package history

import (
	"math"
	"time"
)

// Process is every call that one instance made, from one start until it was stopped, the run ended
// or the simulator had recorded enough. All times in it count from its own start, and each list is
// in order of time. Only the simulated world records processes.
type Process struct {
	Instance int  `json:"instance"`
	Started  Time `json:"started"` // by the run's clock
	Until    Time `json:"until"`   // when the record ends
	// Whole is set if the process was running, and still being recorded, when its metrics were read.
	Whole bool `json:"whole,omitempty"`

	Intents  []Intent      `json:"intents,omitempty"`
	Requests []Request     `json:"requests,omitempty"`
	Writes   []Write       `json:"writes,omitempty"`
	Claims   []Claim       `json:"claims,omitempty"`
	Scans    []Scan        `json:"scans,omitempty"`
	Syncs    []Sync        `json:"syncs,omitempty"`
	Rounds   []RelayRound  `json:"rounds,omitempty"`
	Reports  []RelayReport `json:"reports,omitempty"`
	Log      []LogLine     `json:"log,omitempty"`
	// Doubts are the moments at which it told a till OUTCOME_UNKNOWN.
	Doubts []Time `json:"doubts,omitempty"`
}

// Never is the end of a step that was still under way when its process's record ended.
const Never = Time(math.MaxInt64)

// Step is what all of a process's calls have in common.
type Step struct {
	Window
	Call      string `json:"call"`
	PaymentID string `json:"paymentId,omitempty"` // empty if the call does not name a payment
	Outcome   string `json:"outcome,omitempty"`   // empty if it succeeded
}

// Common returns the Step of a type that embeds one.
func (s *Step) Common() *Step { return s }

// The outcomes of a Step. One that the wallet refused has the refusal's code instead.
const (
	Failed    = "failed"     // The database or a neighbour gave an error, or no usable answer.
	GuardLost = "guard-lost" // The payment had changed, or its key was taken.
	NotSent   = "not-sent"   // No connection could be had.
	NoReply   = "no-reply"
	Mismatch  = "mismatch" // The wallet showed another movement under the payment's reference.
	Absent    = "absent"   // A lookup showed nothing.
	Rejected  = "rejected" // by the fraud service
)

// Intent stores a till's new payment.
type Intent struct {
	Step
	Scope   string `json:"scope"`
	Account string `json:"account"`
	Mode    string `json:"mode"`
	// Arrived and Answered are when the till's request came and was answered, and Patience is what its headers allowed.
	Arrived  Time          `json:"arrived"`
	Answered Time          `json:"answered"`
	Patience time.Duration `json:"patience"`

	QuietAfter time.Duration `json:"quietAfter"`
	StaleAfter time.Duration `json:"staleAfter"`
}

// Request is a call to the wallet or to a neighbour.
type Request struct {
	Step
	Seq        int           `json:"seq,omitempty"` // of an event
	Timeout    time.Duration `json:"timeout"`
	Status     int           `json:"status,omitempty"`
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
	HoldStatus string        `json:"holdStatus,omitempty"`
	HoldLeft   time.Duration `json:"holdLeft,omitempty"` // by the reply's expiresAt
}

// Row is the part of a payment that decides its follow-up work.
type Row struct {
	State     string `json:"state,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Queue     string `json:"queue,omitempty"`
	Attempts  int    `json:"attempts,omitempty"`
	LastError string `json:"lastError,omitempty"`
}

// Write commits a change, or is the locking read that settles a commit of unknown fate. Row is what it wrote or read.
type Write struct {
	Step
	Row
	// ReversedFrom is set if a till's reversal made the change. It is the state that the reversal found.
	ReversedFrom string `json:"reversedFrom,omitempty"`
	Known        bool   `json:"known,omitempty"` // as in an Item
	HoldEnded    bool   `json:"holdEnded,omitempty" since:"2"`
	WasCaptured  bool   `json:"wasCaptured,omitempty"`
	// TriesStandIn is set if the transaction itself decides. Its Row is known only if it succeeds.
	TriesStandIn bool          `json:"triesStandIn,omitempty"`
	DueFrom      string        `json:"dueFrom,omitempty"` // FromQuiet, FromChange, or empty for now
	DueAfter     time.Duration `json:"dueAfter,omitempty"`
	HoldFor      time.Duration `json:"holdFor,omitempty"`
	Standing     string        `json:"standing,omitempty"` // Approved or Refused, if the wallet has said so of the account
}

// The values of a Write's DueFrom and Standing.
const (
	FromQuiet  = "quiet"
	FromChange = "change"
	Approved   = "approved"
)

// Item is a payment as a claim or a scan gave it to the process.
type Item struct {
	Row
	At        Time   `json:"at,omitempty"` // when the claim handed it over
	PaymentID string `json:"paymentId"`
	Scope     string `json:"scope"`
	Account   string `json:"account"`
	OnHold    bool   `json:"onHold,omitempty"`

	Known       bool `json:"known,omitempty"` // The ledger has the wallet's id of its debit or hold.
	WasCaptured bool `json:"wasCaptured,omitempty"`
	WasQuiet    bool `json:"wasQuiet,omitempty"`
	Absent      bool `json:"absent,omitempty"` // It was closed because the wallet showed nothing.
	Audits      int  `json:"audits,omitempty"`

	HoldLife time.Duration `json:"holdLife,omitempty"`
	HoldLeft time.Duration `json:"holdLeft,omitempty"` // at the claim

	CollectionAsked bool `json:"collectionAsked,omitempty" since:"2"`
	HoldEnded       bool `json:"holdEnded,omitempty" since:"2"` // A collection has seen its hold end uncaptured, and goes on by a debit.
}

// Claim asks for follow-up work.
type Claim struct {
	Step
	Limit      int           `json:"limit"`
	Lanes      []Lane        `json:"lanes"`
	Lease      time.Duration `json:"lease"`
	QuietAfter time.Duration `json:"quietAfter"`
	Items      []Item        `json:"items,omitempty"`
	Over       Time          `json:"over"` // when it had handed over all its items
}

// Lane is what a claim asks for of one kind of work.
type Lane struct {
	Name  string   `json:"name"`
	Limit int      `json:"limit"`
	Skip  []string `json:"skip,omitempty"`
}

// Scan is one batch of a sweep, or of retention.
type Scan struct {
	Step
	Full  bool   `json:"full,omitempty"` // It found as many as it asked for.
	Items []Item `json:"items,omitempty"`
}

// The Calls of a Scan, besides CallPrune.
const (
	ScanStale   = "scan-stale"
	ScanDead    = "scan-dead"
	ScanExpired = "scan-expired"
)

// Sync reads the switches and the backlog of captures.
type Sync struct {
	Step
	KillSwitch  bool     `json:"killSwitch,omitempty"`
	StandIn     bool     `json:"standIn,omitempty"`
	HoldPercent int      `json:"holdPercent,omitempty"`
	Waiting     int      `json:"waiting,omitempty"`
	Stuck       []string `json:"stuck,omitempty"`

	// These are the process's gauges of its tills' breakers, as the call began.
	BreakerState int           `json:"breakerState,omitempty"`
	BreakerFor   time.Duration `json:"breakerFor,omitempty"`
}

// RelayRound asks for events to deliver.
type RelayRound struct {
	Step
	Full   bool          `json:"full,omitempty"`
	Events []RelayedItem `json:"events,omitempty"`
}

// RelayReport records what has become of some events.
type RelayReport struct {
	Step
	Delivered []RelayedItem `json:"delivered,omitempty"`
	Deferred  []RelayedItem `json:"deferred,omitempty"`
	Yield     bool          `json:"yield,omitempty"`
	Pause     time.Duration `json:"pause,omitempty"`
}

// RelayedItem is an undelivered event.
type RelayedItem struct {
	PaymentID string        `json:"paymentId"`
	Seq       int           `json:"seq"`
	Failures  int           `json:"failures,omitempty"` // so far or, in a report, new ones
	Wait      time.Duration `json:"wait,omitempty"`     // until it is due
}

// LogLine is one line of the service's log, of level INFO or above.
type LogLine struct {
	At        Time   `json:"at"`
	Level     string `json:"level"`
	Message   string `json:"message"`
	PaymentID string `json:"paymentId,omitempty"`
}
