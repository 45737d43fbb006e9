// Command safeledger is the payment service and its operator's commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"safeledger/service/ledger/postgres"
)

// version is set by the linker.
var version = "dev"

type cli struct {
	Version kong.VersionFlag `help:"Print the version." env:"-"`

	Migrate   migrateCommand   `cmd:"" help:"Bring the ledger's schema up to date."`
	Serve     serveCommand     `cmd:"" help:"Serve tills and do the follow-up work."`
	Keys      keysCommand      `cmd:"" help:"Create, label, list and revoke till keys."`
	Switches  switchesCommand  `cmd:"" help:"Change routing and stand-in limits without a deploy."`
	Payments  paymentsCommand  `cmd:"" help:"Find, reverse and collect payments."`
	Totals    totalsCommand    `cmd:"" help:"Add up sales by day, scope and currency."`
	Work      workCommand      `cmd:"" help:"List, redrive and close follow-up work."`
	Events    eventsCommand    `cmd:"" help:"List, park and redrive the events that the sink has refused."`
	Exposure  exposureCommand  `cmd:"" help:"Show and write off stand-in exposure."`
	Drift     driftCommand     `cmd:"" help:"List payments whose debit or hold landed after the settle window."`
	Recover   recoverCommand   `cmd:"" help:"Bring back a ledger that was restored, or that lost commits in a failover."`
	Reconcile reconcileCommand `cmd:"" help:"Compare the wallet's statement with the ledger, and refund debits that have no payment."`
	Audit     auditCommand     `cmd:"" help:"List what operators have changed, newest first."`
}

// database is the flag that every subcommand takes.
type database struct {
	DatabaseURL string `name:"database-url" required:"" help:"The ledger: postgres://USER:PASSWORD@HOST:PORT/DATABASE."`
}

// open keeps no session state, so it suits PostgreSQL and a transaction pooler alike.
func (d database) open(ctx context.Context) (*postgres.Store, error) {
	return postgres.Open(ctx, postgres.Config{URL: d.DatabaseURL, PgBouncer: true})
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&cli{},
		kong.Name("safeledger"),
		kong.Description("A payment service that never loses, doubles or strands money. Each flag can also be given as SAFELEDGER_<FLAG>, or in a file that SAFELEDGER_<FLAG>_FILE names."),
		kong.Vars{"version": "safeledger " + version, "who": osUser()},
		kong.DefaultEnvars(envPrefix),
		kong.BindTo(ctx, (*context.Context)(nil)))
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends a drain
	parser := newParser(ctx)
	exitOn := func(err error) { parser.FatalIfErrorf(withExitStatus(os.Args[1:], err)) }
	exitOn(tidyEnvironment(flagVariables(parser.Model.Node)))
	command, err := parser.Parse(os.Args[1:])
	exitOn(err)
	exitOn(command.Run())
}
