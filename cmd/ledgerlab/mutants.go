package main

import (
	"context"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/chaos/mutants"
)

func init() {
	commands = append(commands, kong.DynamicCommand("mutants", "Plant bugs in the service, and show that each is caught.", "", &mutantsCommand{}))
}

type mutantsCommand struct {
	Names []string `arg:"" optional:"" name:"bug" help:"Planted bugs by name or, with --generated, edits by id or by file:function. None: all."`
	Out   string   `default:"out/mutants" placeholder:"DIR" help:"Where the report goes, with one for each planted bug below it (default: out/mutants)."`

	Generated bool      `help:"Try mechanical edits of the service instead of the planted bugs."`
	Edits     editFlags `embed:"" group:"With --generated"`
}

func (*mutantsCommand) Help() string {
	return "Run it at the top of a checkout, with Go installed.\n\nExamples:\n\n  ledgerlab mutants no-tombstone no-credit\n" +
		"  ledgerlab mutants --generated --sample 100\n  ledgerlab mutants --generated --since main"
}

func (c *mutantsCommand) Run(ctx context.Context, line *kong.Context) error {
	if c.Generated {
		return c.Edits.run(ctx, c.Names, c.Out)
	}
	for _, given := range line.Path {
		if given.Flag != nil && given.Flag.Group != nil {
			return badInput(fmt.Errorf("--%s needs --generated", given.Flag.Name))
		}
	}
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
