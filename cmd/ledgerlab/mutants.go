package main

import (
	"context"
	"os"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/chaos/mutants"
)

func init() {
	commands = append(commands, kong.DynamicCommand("mutants", "Plant bugs in the service, and show that each is caught.", "", &mutantsCommand{}))
}

type mutantsCommand struct {
	Names []string `arg:"" optional:"" name:"bug" help:"Planted bugs by name. None: all."`
	Out   string   `default:"out/mutants" placeholder:"DIR" help:"Where the report goes, with one for each bug below it (default: out/mutants)."`
}

func (*mutantsCommand) Help() string {
	return "Run it at the top of a checkout, with Go installed.\n\nExample:\n\n  ledgerlab mutants no-tombstone no-credit"
}

func (c *mutantsCommand) Run(ctx context.Context) error {
	planted, err := mutants.Load(".", c.Names)
	if err != nil {
		return badInput(err)
	}
	return runnerFlags{Out: c.Out}.judge("Planted bugs", func(runner *gate.Runner) error {
		bar := gate.NewProgress(os.Stderr, "planted bugs", len(planted))
		defer bar.Close()
		run, err := mutants.HuntAll(ctx, ".", c.Out, planted, bar.Step)
		runner.Add(run, nil)
		return err
	})
}
