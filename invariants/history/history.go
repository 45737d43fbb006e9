// Package history is the versioned record of one run: what the tills saw, the
// wallet's journal, and the ledger's rows and events. It is plain data with no
// maps, so that equal runs hash equally, and it shares no type with the service.
package history

import (
	"time"

	"safeledger/scenarios/fault"
)

// Version is the format that this release writes.
// A field that version 2 added has the tag `since:"2"`.
const Version = 2

// Time is an offset from Header.Start. It is negative for set-up.
type Time = time.Duration

// History is everything that a verdict or a report may draw on.
type History struct {
	Header
	Sales      []Sale
	Wallet     Wallet
	Ledger     Ledger
	Deliveries []Delivery // what the event sink accepted, in order of arrival
	Faults     []Fault    // in the scenario's order
	Samples    []Sample
	Stalls     []Window // when the harness's own timers ran late: the machine was overloaded

	Starved  []Window  `since:"2"` // when the kernel said that programs mostly waited for a CPU or a disk
	Hits     []Hit     `since:"2"` // in order of From
	Posts    []Post    `since:"2"` // what the fraud service and the notifier received, in order of arrival
	Commands []Command `since:"2"` // in order of time
	Flaws    []Flaw    `since:"2"`
	// Only the simulated world records these two.
	Processes []Process `since:"2"` // in order of their start
	Readings  []Reading `since:"2"` // of the service's metrics at the end, leaving out those that are zero

	Notes []Note `since:"2"` // in order of To
}

// Header says what was run, and how it ended.
type Header struct {
	Scenario  string    `json:"scenario"`
	Source    string    `json:"source"` // the scenario as YAML
	World     string    `json:"world"`
	Seed      uint64    `json:"seed"`
	Start     time.Time `json:"start"`
	Instances int       `json:"instances"`
	Settings  Settings  `json:"settings"`
	Expect    Expect    `json:"expect"`
	Sink      bool      `json:"sink"`                       // whether events were relayed
	Fraud     bool      `json:"fraud"`                      // whether sales went through the fraud check
	Notify    bool      `json:"notify,omitempty" since:"2"` // whether approvals were announced
	// Detailed is false in a history of version 1, which lacks every field that came later.
	Detailed bool `json:"detailed,omitempty" since:"2"`

	HealedAt  Time          `json:"healedAt"`  // when traffic and faults were over
	RestBound time.Duration `json:"restBound"` // how long after HealedAt the system had to finish its open work
	EndedAt   Time          `json:"endedAt"`   // when it had finished, or had run past RestBound

	Recovery Recovery `json:"recovery,omitzero" since:"2"` // zero unless a fault took the ledger back in time
	Upgrade  Upgrade  `json:"upgrade,omitzero" since:"2"`
}

// Settings are those of the service's settings that verdicts depend on.
type Settings struct {
	SettleWindow    time.Duration   `json:"settleWindow"`
	AuditAfter      []time.Duration `json:"auditAfter"`
	HoldTTL         time.Duration   `json:"holdTtl"`
	ServerTotal     time.Duration   `json:"serverTotal"`
	BreakerOpenMax  time.Duration   `json:"breakerOpenMax"`
	BreakerSlowCall time.Duration   `json:"breakerSlowCall"`
	KnownFor        time.Duration   `json:"knownFor"`
	DecisionPermits int             `json:"decisionPermits"`
	FraudPermits    int             `json:"fraudPermits"`

	More MoreSettings `json:"more,omitzero" since:"2"`
}

// MoreSettings are the settings that version 1 did not record.
type MoreSettings struct {
	DeadlineReserve time.Duration `json:"deadlineReserve"`
	DecisionCall    time.Duration `json:"decisionCall"`
	LookupCall      time.Duration `json:"lookupCall"`
	AsyncCall       time.Duration `json:"asyncCall"`
	FraudCall       time.Duration `json:"fraudCall"`
	NotifyCall      time.Duration `json:"notifyCall"`
	RetryAfter      time.Duration `json:"retryAfter"`

	MaxInFlight   int `json:"maxInFlight"`
	AsyncPermits  int `json:"asyncPermits"`
	NotifyPermits int `json:"notifyPermits"`

	BreakerWindow         int           `json:"breakerWindow"`
	BreakerMinCalls       int           `json:"breakerMinCalls"`
	BreakerFailurePercent int           `json:"breakerFailurePercent"`
	BreakerSlowPercent    int           `json:"breakerSlowPercent"`
	BreakerProbes         int           `json:"breakerProbes"`
	BreakerOpen           time.Duration `json:"breakerOpen"`

	StaleAfter     time.Duration `json:"staleAfter"`
	SweepEvery     time.Duration `json:"sweepEvery"`
	PollEvery      time.Duration `json:"pollEvery"`
	ReapEvery      time.Duration `json:"reapEvery"`
	ClaimBatch     int           `json:"claimBatch"`
	ClaimLease     time.Duration `json:"claimLease"`
	BackoffBase    time.Duration `json:"backoffBase"`
	BackoffMax     time.Duration `json:"backoffMax"`
	MaxAttempts    int           `json:"maxAttempts"`
	ReviveEvery    time.Duration `json:"reviveEvery"`
	SwitchesEvery  time.Duration `json:"switchesEvery"`
	EventRetention time.Duration `json:"eventRetention"`
}

// Expect is what the scenario asks for beyond the money invariants.
type Expect struct {
	DeadlineSLI float64  `json:"deadlineSli"` // 0 to 1
	Drift       string   `json:"drift"`       // "none", "some", or "" for either
	Exercises   []string `json:"exercises"`   // checks that must examine something

	Approved float64       `json:"approved,omitempty" since:"2"` // 0 to 1, of the sales that the wallet would have paid
	P99      time.Duration `json:"p99,omitempty" since:"2"`
}

// Window is a span of time.
type Window struct {
	From Time `json:"from"`
	To   Time `json:"to"`
}

// Overlaps reports whether the window shares an instant with [from, to].
func (w Window) Overlaps(from, to Time) bool { return w.From <= to && from <= w.To }

// Fault is one fault of the scenario as it turned out.
type Fault struct {
	Window
	Kind     fault.Kind    `json:"kind"`
	Instance int           `json:"instance,omitempty"` // 0 for all
	Delay    time.Duration `json:"delay,omitempty"`
	Fired    int           `json:"fired"` // how often it took effect; if never, the window means nothing

	Operation string `json:"operation,omitempty" since:"2"` // the only wallet call that it strikes
	Account   string `json:"account,omitempty" since:"2"`   // the only account that it strikes
	Forever   bool   `json:"forever,omitempty" since:"2"`   // It was still on when the run ended.
}

// Sample is the system's state at one moment, for plots. Samples that could
// not be taken, as in a database outage, are left out.
type Sample struct {
	At           Time          `json:"at"`
	Backlog      int           `json:"backlog"` // open work items, DEAD ones included
	Dead         int           `json:"dead"`
	OldestWork   time.Duration `json:"oldestWork"`
	OpenBreakers int           `json:"openBreakers"` // instances whose breaker is not closed
}
