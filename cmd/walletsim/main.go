// Command walletsim serves a simulated wallet.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"

	"github.com/alecthomas/kong"

	"safeledger/walletsim"
)

// version is set by the linker.
var version = "dev"

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`
	Serve   serveCommand     `cmd:"" help:"Serve the wallet API, v1 and v2, until interrupted."`
	Defects defectsCommand   `cmd:"" help:"List the broken wallets that serve --defect can play."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	command := kong.Parse(&cli{},
		kong.Name("walletsim"),
		kong.Description("A simulated wallet with books, legacy debiters and seeded faults."),
		kong.Vars{"version": "walletsim " + version},
		kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}

type defectsCommand struct{}

func (defectsCommand) Run() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, d := range walletsim.Defects() {
		if d.NeedsFixture {
			d.Story += " (the check needs its fixture flag)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", d.Name, d.Contract, d.Story)
	}
	return table.Flush()
}
