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

	Migrate migrateCommand `cmd:"" help:"Bring the ledger's schema up to date."`
	Serve   serveCommand   `cmd:"" help:"Serve tills and do the follow-up work."`
	Keys    keysCommand    `cmd:"" help:"Create, list and revoke till keys."`
}

// database is the flag that every subcommand takes.
type database struct {
	DatabaseURL string `name:"database-url" required:"" help:"The ledger: postgres://USER:PASSWORD@HOST:PORT/DATABASE."`
}

// open keeps no session state, so it suits PostgreSQL and a transaction pooler alike.
func (d database) open(ctx context.Context) (*postgres.Store, error) {
	return postgres.Open(ctx, postgres.Config{URL: d.DatabaseURL, PgBouncer: true})
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends a drain
	command := kong.Parse(&cli{},
		kong.Name("safeledger"),
		kong.Description("A payment service that never loses, doubles or strands money. Each flag can also be given as SAFELEDGER_<FLAG>."),
		kong.Vars{"version": "safeledger " + version},
		kong.DefaultEnvars("SAFELEDGER"),
		kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}
