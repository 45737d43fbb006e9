// Command ledgerlab runs the payment service through faults and judges the money.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set by the linker.
var version = "dev"

// commands is filled by each subcommand's file.
var commands []kong.Option

func main() {
	var cli struct {
		Version kong.VersionFlag `help:"Print the version."`
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	parser := kong.Must(&cli, append(commands,
		kong.Name("ledgerlab"),
		kong.Description("Runs the payment service through faults and judges the money.\n\n"+
			"Exit codes: 0 pass, 1 violation, 2 bad usage or input, 3 inconclusive, 4 harness failure."),
		kong.Vars{"version": "ledgerlab " + version},
		kong.BindTo(ctx, (*context.Context)(nil)))...)
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		err = badInput(errors.Join(fmt.Errorf("%w; see ledgerlab --help", err), clearAfterBadUsage(parser.Model, os.Args[1:])))
	} else if err = badInput(clearEarlierReport(command)); err == nil {
		err = command.Run()
	}
	if err != nil && ctx.Err() != nil && !errors.As(err, new(childExitError)) {
		err = errors.New("interrupted")
	}
	stop()
	os.Exit(exitCode(err))
}
