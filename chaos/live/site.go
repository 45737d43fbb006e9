package live

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"time"

	"safeledger/chaos"
	"safeledger/internal/process"
	"safeledger/walletsim"
)

// The programs that a Site runs.
const (
	Service  = "safeledger"
	Wallet   = "walletsim"
	Previous = "previous safeledger" // Only a site that was given one has it.
)

// Site runs programs, as processes or in containers.
type Site struct {
	// Binaries are the paths of Service and Wallet on the host.
	Binaries map[string]string
	// Dir is a temporary folder that the programs must be able to read.
	Dir string
	// LogDir receives one log for each part.
	LogDir string
	// Cleanup removes the world.
	Cleanup process.Cleanup

	// Host is where the harness listens for the programs.
	Host string
	// NewSlot reserves the addresses of one program.
	NewSlot  func(ctx context.Context, program string, log process.Log) (Slot, error)
	Database Database
	// OwnWallet, if set, is served by the harness in place of the program Wallet.
	OwnWallet OwnWallet
}

// previousBin is the previous release. If none was given, the candidate plays its part.
func (s *Site) previousBin() string { return cmp.Or(s.Binaries[Previous], s.Binaries[Service]) }

// OwnWallet is a wallet's API and its controls.
type OwnWallet interface {
	http.Handler
	walletsim.Control
}

// BuilderOn builds worlds on sites that setUpSite completes. setUpSite must set the site's Host and
// NewSlot, and give it an empty Database.
func BuilderOn(serviceBin, walletBin, logDir string, setUpSite func(context.Context, *Site) error) chaos.Builder {
	return builderOf(map[string]string{Service: serviceBin, Wallet: walletBin}, logDir, setUpSite)
}

// builderOf is BuilderOn for a site that needs only the programs in binaries.
func builderOf(binaries map[string]string, logDir string, setUpSite func(context.Context, *Site) error) chaos.Builder {
	return func(ctx context.Context, setup chaos.Setup) (_ chaos.World, err error) {
		site := &Site{Binaries: maps.Clone(binaries)}
		defer site.Cleanup.CloseOnError(&err)
		for name, given := range site.Binaries {
			if site.Binaries[name], err = process.Program(given, name); err != nil {
				return nil, err
			}
		}
		if site.Dir, err = site.Cleanup.TempDir("world"); err != nil {
			return nil, err
		}
		site.LogDir = cmp.Or(logDir, site.Dir)
		if err := setUpSite(ctx, site); err != nil {
			return nil, err
		}
		w := &World{site: site, ledger: &ledgerDatabase{Database: site.Database}, tills: newTillTransport()}
		if err := w.start(ctx, setup); err != nil {
			return nil, err
		}
		return w, nil
	}
}

// Slot is the addresses of one program, and the function that starts it there. The addresses stay the
// same across restarts.
type Slot struct {
	API, Ops string
	Start    func(env, args []string) (process.Running, error)
}

// Database is the ledger's PostgreSQL.
type Database struct {
	// URL is where the harness itself connects, with no link in between.
	URL string
	// Addrs are where instances find it. Links to them replace the hosts of URL.
	Addrs []string
	// Pooled says that Addrs is PgBouncer in transaction mode.
	Pooled bool
	// Crash and Recover are nil for a server that is not ours.
	Crash, Recover func(context.Context) error
	// Failover calls begun once the stall is in force, and returns once a former
	// standby is the primary. Rejoin gives that a standby again. They are nil
	// where there is no standby.
	Failover func(ctx context.Context, stall time.Duration, begun func()) error
	Rejoin   func(context.Context) error
	// Lag holds the standby back, and lets commits go on without it. promote kills the primary and promotes that standby.
	Lag func(context.Context) (promote func(context.Context) error, err error)
}
