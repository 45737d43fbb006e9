// Package scenarios is the scenario format and the embedded catalogue. A scenario is data: it plans a
// run and judges nothing.
package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"safeledger/internal/yamlfile"
	"safeledger/scenarios/fault"
)

// Scenario is one planned run. One that was parsed has its defaults filled in.
type Scenario struct {
	Name      string        `yaml:"name,omitempty"`
	About     string        `yaml:"about,omitempty"`
	Seed      uint64        `yaml:"seed,omitempty"`
	Worlds    []string      `yaml:"worlds,omitempty,flow"` // none: every world that can do its faults
	Duration  time.Duration `yaml:"duration"`              // of traffic
	Instances int           `yaml:"instances,omitempty"`
	With      []string      `yaml:"with,omitempty,flow"` // fraud, notify, sink
	Accounts  Accounts      `yaml:"accounts,omitempty,flow"`
	// Shops and Currencies are plainer ways to write Tills.Scopes, and Accounts.Currency with
	// OtherCurrencies. Validate moves their values there.
	Shops      int      `yaml:"shops,omitempty"`
	Currencies []string `yaml:"currencies,omitempty,flow"`
	// OtherCurrencies are dealt out to the accounts in turn with Accounts.Currency.
	OtherCurrencies []string          `yaml:"other-currencies,omitempty,flow"`
	Tills           Tills             `yaml:"tills,omitempty,flow"`
	Traffic         Traffic           `yaml:"traffic,omitempty,flow"`
	Sales           []Sale            `yaml:"sales,omitempty"` // instead of Traffic
	Legacy          Legacy            `yaml:"legacy,omitempty,flow"`
	Wallet          Wallet            `yaml:"wallet,omitempty,flow"`
	Service         map[string]string `yaml:"service,omitempty,flow"`  // flags of `safeledger serve`
	Switches        map[string]string `yaml:"switches,omitempty,flow"` // in force from the start
	Faults          []Fault           `yaml:"faults,omitempty"`
	Expect          Expect            `yaml:"expect,omitempty,flow"`

	// Tag, if set, tells this run's accounts and keys from those of earlier runs against the same ledger.
	Tag string `yaml:"-"`
}

// Share is a fraction from 0 to 1, written 30% or 0.3.
type Share = yamlfile.Share

// Accounts are numbered from 1 and all start alike.
type Accounts struct {
	Count    int    `yaml:"count,omitempty"`
	Balance  int64  `yaml:"balance"`
	Currency string `yaml:"currency,omitempty"`
}

// Tills says who sells, and how they write their requests.
type Tills struct {
	Scopes int `yaml:"scopes,omitempty"` // Every scope uses the same idempotency keys.
	// Quirks makes tills use odd keys and every spelling that the API allows, and send improper requests too.
	Quirks bool  `yaml:"quirks,omitempty"`
	Retry  Retry `yaml:"retry,omitempty"`
}

// Retry is how a till repeats a sale's key within its 3 s. The zero value is the till contract's policy.
type Retry struct {
	Every    time.Duration `yaml:"every,omitempty"`    // the first pause
	Backoff  float64       `yaml:"backoff,omitempty"`  // by how much each pause is longer than the last
	Attempts int           `yaml:"attempts,omitempty"` // the first one included; zero for as many as fit
	// Timeout is how long the till waits for a reply before it tries again. It still takes a later reply.
	Timeout time.Duration `yaml:"timeout,omitempty"`
}

// Traffic is open-loop sales at a rate.
type Traffic struct {
	Rate      float64     `yaml:"rate,omitempty"` // sales a second; the peak, if they ramp
	RateRamp  RateRamp    `yaml:"-" varying:"rate"`
	Amount    Range       `yaml:"amount,omitempty"`
	Reversals Share       `yaml:"reversals,omitempty"`
	Hot       HotAccounts `yaml:"hot-accounts,omitempty"`
}

// HotAccounts gives the first Count accounts a Share of the sales. The other accounts get the rest.
type HotAccounts struct {
	Count int   `yaml:"count,omitempty"`
	Share Share `yaml:"share,omitempty"`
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

	Scope          int    `yaml:"scope,omitempty"`
	Currency       string `yaml:"currency,omitempty"`        // none: its account's
	UnknownAccount bool   `yaml:"unknown-account,omitempty"` // It names an account that the wallet does not have.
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
	For       time.Duration     `yaml:"for,omitempty"`     // zero: until the traffic ends or, with On, for that one call only
	Forever   bool              `yaml:"forever,omitempty"` // It never heals, and the run is judged with it still on.
	Kind      fault.Kind        `yaml:"fault"`
	Share     Share             `yaml:"share,omitempty"`
	Operation string            `yaml:"operation,omitempty"`
	Delay     time.Duration     `yaml:"delay,omitempty"`
	Instance  int               `yaml:"instance,omitempty"`
	Account   int               `yaml:"account,omitempty"` // the only one that it strikes; zero for all
	Rate      float64           `yaml:"rate,omitempty"`    // a second: sales or debits added, or calls that the wallet takes
	Set       map[string]string `yaml:"set,omitempty"`     // switches.set
	// Stall is how long, from At, ledger.failover stalls the standby before it kills the primary.
	Stall time.Duration `yaml:"stall,omitempty"`

	// If one of these is set, Rate, Share or Delay is its peak. Level gives the values at a moment.
	RateRamp  RateRamp  `yaml:"-" varying:"rate"`
	ShareRamp ShareRamp `yaml:"-" varying:"share"`
	Delays    Delays    `yaml:"-" varying:"delay"`
}

// Trigger names one call made for one listed sale.
type Trigger struct {
	Sale int    `yaml:"sale"`
	Call string `yaml:"call"`           // one of fault.WalletCalls or fault.LedgerCalls
	Nth  int    `yaml:"nth,omitempty"`  // from 1
	When string `yaml:"when,omitempty"` // before or after the call's effect
}

// Expect is what a run must show beyond the money invariants.
type Expect struct {
	DeadlineSLI Share         `yaml:"deadline-sli,omitempty"`
	Approved    Share         `yaml:"approved,omitempty"` // of the sales that the wallet would have paid
	P99         time.Duration `yaml:"p99,omitempty"`      // of the time from a sale's planned start to its decision
	Drift       string        `yaml:"drift,omitempty"`    // none or some; absent: either, if a fault explains it
	Exercises   []string      `yaml:"exercises,omitempty"`
}

// AccountNo is the wallet's number for a scenario's nth account.
func AccountNo(n int) string { return "A" + strconv.Itoa(n) }

// Account is the wallet's number for the nth account in this run.
func (s *Scenario) Account(n int) string {
	if s.Tag != "" {
		return AccountNo(n) + "-" + s.Tag
	}
	return AccountNo(n)
}

// CurrencyOf is the currency of the scenario's nth account.
func (s *Scenario) CurrencyOf(account int) string {
	if turn := (account - 1) % (1 + len(s.OtherCurrencies)); turn > 0 {
		return s.OtherCurrencies[turn-1]
	}
	return s.Accounts.Currency
}

// Uses reports whether the run has a neighbour: "fraud", "notify" or "sink".
func (s *Scenario) Uses(neighbour string) bool { return slices.Contains(s.With, neighbour) }

// Upgrades reports whether the run begins on the previous release.
func (s *Scenario) Upgrades() bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Kind == fault.ServiceUpgrade })
}

// ClockOffset is the database's clock minus true time.
func (s *Scenario) ClockOffset() time.Duration {
	for _, f := range s.Faults {
		if f.Kind == fault.LedgerClockOffset {
			return f.Delay
		}
	}
	return 0
}

// RunsIn is nil if world can run the scenario, and otherwise says what rules it out.
func (s *Scenario) RunsIn(world string) error {
	if world == fault.External {
		if why := s.whyNotExternal(); why != "" {
			return fmt.Errorf("%s cannot run in %s: %s", s.Name, world, why)
		}
		return nil
	}
	if !slices.Contains(fault.AllWorlds, world) {
		return fmt.Errorf("there is no world %q; %s", world, yamlfile.Suggest(world, fault.AllWorlds))
	}
	if len(s.Worlds) > 0 && !slices.Contains(s.Worlds, world) {
		return fmt.Errorf("%s cannot run in %s: its worlds are %s", s.Name, world, strings.Join(s.Worlds, ", "))
	}
	if why := s.whyNotIn(world); why != "" {
		return fmt.Errorf("%s cannot run in %s: %s", s.Name, world, why)
	}
	return nil
}

// whyNotIn names the first fault that world cannot carry out, or is "" if there is none.
func (s *Scenario) whyNotIn(world string) string {
	for i, f := range s.Faults {
		definition, known := f.Kind.Definition()
		switch {
		case known && !slices.Contains(definition.Worlds, world):
			return fmt.Sprintf("fault %d, %s, works only in %s", i+1, f.Kind, strings.Join(definition.Worlds, " and "))
		case world != fault.Sim && f.On != nil:
			return fmt.Sprintf("fault %d, %s, strikes `on` a call, which only sim can do", i+1, f.Kind)
		case world != fault.Sim && f.Kind.Target() == fault.Ledger && f.Operation != "":
			return fmt.Sprintf("fault %d, %s, names an operation, which only sim can do", i+1, f.Kind)
		case world != fault.Sim && f.Kind.Target() == fault.Ledger && f.Varies():
			return fmt.Sprintf("fault %d, %s, has a delay that varies, which only sim can do", i+1, f.Kind)
		case world != fault.Sim && f.Kind.Target() == fault.Ledger && f.Share > 0 && f.Share < 1:
			return fmt.Sprintf("fault %d, %s, has a share below 100%%, which only sim can do", i+1, f.Kind)
		}
	}
	return ""
}

// whyNotExternal names the first thing that takes more than the tills and the wallet, or is "" if there is none.
func (s *Scenario) whyNotExternal() string {
	if len(s.Worlds) > 0 && !slices.Contains(s.Worlds, fault.Live) {
		return "its worlds are " + strings.Join(s.Worlds, ", ")
	} else if s.Tills.Quirks {
		return "tills.quirks asks for more than the till API promises"
	}
	played := []fault.Target{fault.WalletRequests, fault.WalletLink, fault.Accounts, fault.Holds, fault.Tills}
	for i, f := range s.Faults {
		switch {
		case !slices.Contains(played, f.Kind.Target()):
			return fmt.Sprintf("fault %d, %s, needs a hand inside the service; only wallet., till. and legacy. faults work there", i+1, f.Kind)
		case f.Forever || f.Instance != 0:
			return fmt.Sprintf("fault %d, %s, can have neither forever nor an instance there", i+1, f.Kind)
		}
	}
	return s.whyNotIn(fault.Live)
}

// Clone is a copy that shares nothing with s.
func (s *Scenario) Clone() *Scenario {
	c := *s
	c.Worlds, c.With, c.Expect.Exercises = slices.Clone(s.Worlds), slices.Clone(s.With), slices.Clone(s.Expect.Exercises)
	c.OtherCurrencies = slices.Clone(s.OtherCurrencies)
	c.Service, c.Switches = maps.Clone(s.Service), maps.Clone(s.Switches)
	c.Sales, c.Faults = slices.Clone(s.Sales), slices.Clone(s.Faults)
	for i, f := range c.Faults {
		c.Faults[i].Set = maps.Clone(f.Set)
		if f.On != nil {
			c.Faults[i].On = new(*f.On)
		}
	}
	return &c
}
