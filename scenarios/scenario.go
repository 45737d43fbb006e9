// Package scenarios is the scenario format, the embedded catalogue and the
// generators. A scenario is data: it plans a run and judges nothing.
package scenarios

import "time"

// Scenario is one planned run. One that was parsed has its defaults filled in.
type Scenario struct {
	Name      string            `yaml:"name,omitempty"`
	About     string            `yaml:"about,omitempty"`
	Seed      uint64            `yaml:"seed,omitempty"`
	Worlds    []string          `yaml:"worlds,omitempty,flow"` // none: every world that can do its faults
	Duration  time.Duration     `yaml:"duration"`              // of traffic
	Instances int               `yaml:"instances,omitempty"`
	With      []string          `yaml:"with,omitempty,flow"` // fraud, notify, sink
	Accounts  Accounts          `yaml:"accounts,omitempty,flow"`
	Traffic   Traffic           `yaml:"traffic,omitempty,flow"`
	Sales     []Sale            `yaml:"sales,omitempty"` // instead of Traffic
	Legacy    Legacy            `yaml:"legacy,omitempty,flow"`
	Wallet    Wallet            `yaml:"wallet,omitempty,flow"`
	Service   map[string]string `yaml:"service,omitempty,flow"`  // flags of `safeledger serve`
	Switches  map[string]string `yaml:"switches,omitempty,flow"` // in force from the start
	Faults    []Fault           `yaml:"faults,omitempty"`
	Expect    Expect            `yaml:"expect,omitempty,flow"`
}

// Share is a fraction from 0 to 1, written 30% or 0.3.
type Share float64

// Accounts are numbered from 1 and all start alike.
type Accounts struct {
	Count    int    `yaml:"count,omitempty"`
	Balance  int64  `yaml:"balance"`
	Currency string `yaml:"currency,omitempty"`
}

// Traffic is open-loop sales at a steady rate.
type Traffic struct {
	Rate      float64 `yaml:"rate,omitempty"` // sales a second
	Amount    Range   `yaml:"amount,omitempty"`
	Reversals Share   `yaml:"reversals,omitempty"`
}

// Range is of minor units, both ends included.
type Range struct {
	Min int64 `yaml:"min"`
	Max int64 `yaml:"max"`
}

// Sale is one listed purchase. Sales are numbered from 1 in the order listed.
type Sale struct {
	At       time.Duration `yaml:"at"`
	Account  int           `yaml:"account,omitempty"`
	Amount   int64         `yaml:"amount"`
	Instance int           `yaml:"instance,omitempty"` // the first one tried
	// Reverse is how long after At the till reverses the sale. Zero is never,
	// and a negative one sends the reversal first.
	Reverse  time.Duration `yaml:"reverse,omitempty"`
	Double   bool          `yaml:"double,omitempty"`   // submitted twice at once
	Deadline time.Duration `yaml:"deadline,omitempty"` // an impatient till's Request-Deadline-Ms
}

// Legacy is what other systems do to the same accounts, in movements a second.
type Legacy struct {
	Rate   float64 `yaml:"rate,omitempty"`
	TopUps float64 `yaml:"top-ups,omitempty"`
}

// Wallet is how the simulated wallet behaves when no fault is on.
type Wallet struct {
	Disconnect string `yaml:"disconnect,omitempty"` // abandon or complete
}

// Fault strikes either At a time or On a call.
type Fault struct {
	At        time.Duration     `yaml:"at,omitempty"`
	On        *Trigger          `yaml:"on,omitempty"`
	For       time.Duration     `yaml:"for,omitempty"` // zero: until traffic ends, or for an On fault that one call
	Kind      Kind              `yaml:"fault"`
	Share     Share             `yaml:"share,omitempty"`
	Operation string            `yaml:"operation,omitempty"`
	Delay     time.Duration     `yaml:"delay,omitempty"`
	Instance  int               `yaml:"instance,omitempty"`
	Account   int               `yaml:"account,omitempty"` // wallet.block-account; zero: a Share of all accounts
	Rate      float64           `yaml:"rate,omitempty"`    // till.surge, legacy.burst: added, a second
	Set       map[string]string `yaml:"set,omitempty"`     // switches.set
}

// Trigger names one call made for one listed sale.
type Trigger struct {
	Sale int    `yaml:"sale"`
	Call string `yaml:"call"`           // one of WalletCalls or LedgerCalls
	Nth  int    `yaml:"nth,omitempty"`  // from 1
	When string `yaml:"when,omitempty"` // before or after the call's effect
}

// Expect is what a run must show beyond the money invariants.
type Expect struct {
	DeadlineSLI Share    `yaml:"deadline-sli,omitempty"`
	Drift       string   `yaml:"drift,omitempty"` // none or some; absent: either, if a fault explains it
	Exercises   []string `yaml:"exercises,omitempty"`
}
