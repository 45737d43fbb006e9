package main

import (
	"context"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
)

func init() {
	commands = append(commands, kong.DynamicCommand("merge", "Give one verdict on the shards of a search.", "", &mergeCommand{}))
}

type mergeCommand struct {
	Reports []string `arg:"" name:"dir" help:"The --out folder of each shard, and of any other run whose verdict and lines should count."`
	Out     string   `default:"out/merge" placeholder:"DIR" help:"Where the report goes (default: out/merge)."`
}

func (*mergeCommand) Help() string {
	return "Example:\n\n  ledgerlab merge out/shard-1 out/shard-2"
}

func (c *mergeCommand) Run(ctx context.Context) error {
	// The reports are read first, because starting the new one removes whatever is in its folder.
	reports, err := gate.ReadReports(c.Reports)
	return runnerFlags{Out: c.Out}.judge("Merged search", func(runner *gate.Runner) error {
		if err != nil {
			return badInput(err)
		}
		return runner.Merge(ctx, reports)
	})
}
