// Package fault defines each kind of fault once. Validation, the schema, the
// manual's table, the generator, the runner and the judge all read it from here.
package fault

import "slices"

// Kind names a fault's intent. Each world carries it out in its own way.
type Kind string

// Definition is all that is known about a kind of fault outside the worlds.
type Definition struct {
	Kind    Kind
	About   string
	Target  Target
	Effects Effect
	Worlds  []string
	Fields  []string // all that it takes in a scenario, besides `fault`
	Needs   []string // those of Fields that must be given
	Calls   []string // what its `on` may name
	With    string   // the neighbour that it acts on, if any
	// Unsearched is set for a fault under which no service can always keep the money right, or that
	// cannot be simulated. The search does not draw it at random.
	Unsearched bool
}

// Target is what a fault acts on. That decides who carries it out.
type Target int

// The runner carries out the faults on these targets, in the same way for every world.
const (
	WalletRequests Target = iota + 1 // single requests; the wallet draws which ones are struck
	Accounts                         // the wallet's accounts
	Holds                            // the wallet's live holds
	Switches                         // the runtime switches
	Operator                         // whatever an operator's command acts on
	Tills                            // the plan of sales
	Neighbour                        // the fraud service, the notifier or the sink
)

// Each world carries out the faults on these targets itself.
const (
	Clock         Target = Neighbour + 1 + iota // the database's clock, which is set as the world is built
	WalletLink                                  // the network between instances and the wallet
	NeighbourLink                               // the network between instances and their neighbours
	Ledger                                      // the database, or the network before it
	Instance                                    // a running instance of the service
)

// Injected reports whether a world starts and ends such a fault during a run.
func (t Target) Injected() bool {
	return t == WalletLink || t == NeighbourLink || t == Ledger || t == Instance
}

// Effect is a set of things that a fault can cause. The judge accepts a bad outcome only
// if a fault that can cause it hit the calls concerned.
type Effect uint

// The effects.
const (
	Hinders           Effect = 1 << iota // The service or its database may stop or slow down.
	FailsWalletCalls                     // The wallet may be unable to decide a sale.
	SpoilsReplies                        // The caller of the wallet may get no reply that it can read, however long it waits.
	CutsOffWallet                        // Calls may never reach the wallet, so its journal does not show them.
	CutsOffNeighbours                    // Calls may never reach the fraud service, the notifier or the sink.
	DelaysSales                          // A sale may use up its time before it gets to the wallet.
	EndsHolds                            // A hold may end before its time.
	FreezesSender                        // A request may leave long after the service decided to send it.
	HoldsBytesBack                       // On a real network, a request may arrive only once the fault is over.
	LosesCommits                         // The ledger goes back in time, and an operator must recover it.
)

// The worlds.
const (
	Sim    = "sim"
	Live   = "live"
	Docker = "docker"
	// External is a service that the harness did not start. No scenario or fault names this world.
	External = "external"
)

// AllWorlds lists the worlds that the harness builds.
var AllWorlds = []string{Sim, Live, Docker}

// The calls that a fault's `on` can name. Only the simulated world can strike on a call.
var (
	WalletCalls = []string{"debit", "lookup", "credit", "hold", "capture", "release"}
	LedgerCalls = []string{"begin", "load", "commit", "claim"}
	// LedgerOperations are the calls to which `operation` can narrow a fault on the database, in the simulated world.
	LedgerOperations = slices.Concat(LedgerCalls, []string{"scope", "save-reversal", "reversal", "overdue", "sync", "undelivered", "delivered", "prune"})
	AllCalls         = slices.Concat(WalletCalls, LedgerCalls)
)

// Definitions lists every kind of fault.
func Definitions() []Definition { return slices.Clone(definitions) }

var byKind = func() map[Kind]Definition {
	index := map[Kind]Definition{}
	for _, d := range definitions {
		index[d.Kind] = d
	}
	return index
}()

// Definition finds the kind's definition.
func (k Kind) Definition() (_ Definition, known bool) {
	d, known := byKind[k]
	return d, known
}

// Operations lists what the kind's `operation` may name.
func (k Kind) Operations() []string {
	if k.Target() == Ledger {
		return LedgerOperations
	}
	return WalletCalls
}

// Target is what the kind acts on.
func (k Kind) Target() Target { return byKind[k].Target }

// Can reports whether the kind can cause any of the effects.
func (k Kind) Can(effects Effect) bool { return byKind[k].Effects&effects != 0 }
