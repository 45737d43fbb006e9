// Package chaos runs one scenario in a World: it loads, faults, heals, drains
// and records. The same code runs in virtual time and in real time.
package chaos

import (
	"context"
	"net/http"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
	"safeledger/service/ledger"
	"safeledger/service/settings"
	"safeledger/walletsim"
)

// Builder starts a world for one scenario, with every instance ready to serve.
// It cleans up after itself when it fails.
type Builder func(context.Context, Setup) (World, error)

// Setup is what the runner gives a Builder to build a world from.
type Setup struct {
	Scenario *scenarios.Scenario
	Settings settings.Settings // Scenario.Service, parsed
	Wallet   walletsim.Config
	// Neighbours serves the optional services that the service calls besides the wallet: /fraud, /notify
	// and /sink. The world gives the service the URL of each one that Scenario.With names, and the secret of SecretOf.
	Neighbours http.Handler
	// Prepare must be called on the migrated ledger before any instance
	// starts. It stores the tills' key and the opening switches.
	Prepare func(context.Context, ledger.Admin) error
	// Trigger tells the runner that an instance is making the call that a fault's `on` names. The runner
	// starts the fault and later ends it. If the fault strikes that one call only, Trigger returns true
	// instead, and the world must apply the fault to the call.
	Trigger func(fault, instance int) (thisCallOnly bool)
	// Witness takes the hits on single calls and the flaws in the service's output, from a world that can see them.
	Witness *Witness
	// Recover must be called by the heal of a fault that loses commits. It takes the ledger back, and follows the runbook.
	Recover func(Setback) error
}

// World is a running system (instances of the service, their ledger and the wallet) into which faults
// can be injected. Instances count from 1.
type World interface {
	// Tills is how tills reach the instances. It must never resend a request.
	Tills() http.RoundTripper
	// URL is the base of an instance's till API.
	URL(instance int) string
	// Wallet and Ledger give the harness direct access. No fault slows them, but Ledger fails while the
	// database itself is down.
	Wallet() walletsim.Control
	Ledger() ledger.Admin
	Desk() Desk
	// Inject starts the scenario's ith fault, for which Target.Injected is true, and returns the function that ends it. heal
	// returns once all that the fault stopped serves again. Faults may overlap. ledger.clock-offset is
	// never injected: the builder applies Scenario.ClockOffset for the whole run.
	Inject(ctx context.Context, i int, f scenarios.Fault) (heal func(context.Context) error, err error)
	// OpenBreakers counts the reachable instances whose breaker is not closed.
	OpenBreakers(context.Context) int
	// Inspect is called once, at the end. It tells the witness of any flaws that it has not yet, and
	// returns the metrics of the instances that no fault is on, if the world records them.
	Inspect() []history.Reading
	// Close stops and removes everything that the world started.
	Close() error
}

// Tracer is a World that records every call of its instances.
type Tracer interface {
	// Processes is called once, after Inspect, with the moment at which the run began.
	Processes(runStart time.Time) []history.Process
}

// Upgrader is a World that can move its instances between two releases.
type Upgrader interface {
	// Upgrade is called once, at the end of a scenario that upgrades.
	Upgrade() history.Upgrade
}
