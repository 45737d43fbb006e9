// Package history is the versioned record of one run: what the tills saw, the
// wallet's journal, and the ledger's rows and events. It is plain data with no
// maps, so that equal runs hash equally, and it shares no type with the service.
package history

import (
	"time"

	"safeledger/scenarios/fault"
)

// Version is the format that this release writes.
const Version = 1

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
	Sink      bool      `json:"sink"`  // whether events were relayed
	Fraud     bool      `json:"fraud"` // whether sales went through the fraud check

	HealedAt  Time          `json:"healedAt"`  // when traffic and faults were over
	RestBound time.Duration `json:"restBound"` // how long after HealedAt the system had to finish its open work
	EndedAt   Time          `json:"endedAt"`   // when it had finished, or had run past RestBound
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
}

// Expect is what the scenario asks for beyond the money invariants.
type Expect struct {
	DeadlineSLI float64  `json:"deadlineSli"` // 0 to 1
	Drift       string   `json:"drift"`       // "none", "some", or "" for either
	Exercises   []string `json:"exercises"`   // checks that must examine something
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
}

// Delivery is one event as the sink received it.
type Delivery struct {
	At        Time   `json:"at"`
	PaymentID string `json:"paymentId"`
	Seq       int    `json:"seq"`
	Type      string `json:"type"`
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
