package main

import (
	"time"

	"github.com/alecthomas/kong"

	"safeledger/chaos"
	"safeledger/chaos/gate"
	"safeledger/invariants/history"
)

func init() {
	commands = append(commands, kong.DynamicCommand("check", "Judge a saved history again.", "", &checkCommand{}))
}

type checkCommand struct {
	History string `arg:"" help:"A file from a report's histories folder."`
	Out     string `default:"out/check" placeholder:"DIR" help:"Where the report goes (default: out/check)."`
}

func (*checkCommand) Help() string {
	return "Example:\n\n  ledgerlab check out/histories/late-landing.sim.history.jsonl.gz"
}

func (c *checkCommand) Run() error {
	return runnerFlags{Out: c.Out}.judge("A saved history", func(runner *gate.Runner) error {
		started := time.Now()
		h, err := history.Load(c.History)
		if err == nil {
			runner.Add(chaos.Judge(h, started), h)
		}
		return badInput(err)
	})
}
