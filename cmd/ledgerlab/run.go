package main

import (
	"cmp"
	"context"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/scenarios/fault"
)

func init() {
	commands = append(commands, kong.DynamicCommand("run", "Run scenarios and judge the money.", "", &runCommand{}))
}

type runCommand struct {
	Scenarios []string `arg:"" optional:"" name:"scenario" help:"Names or files. None: all of the catalogue that suits the world."`
	World     string   `default:"sim" enum:"sim,live,docker" help:"sim, live or docker."`
	Ledger    string   `default:"memory" enum:"memory,postgres" help:"The sim world's store: memory, or postgres for the production SQL."`
	Seed      uint64   `placeholder:"N" help:"Replaces each scenario's own seed; from 1."`
	runnerFlags
	OwnWallet ownWalletFlags `embed:"" group:"Against your own wallet, with --world live:"`
}

func (*runCommand) Help() string {
	return "Examples:\n\n  ledgerlab run\n  ledgerlab run late-landing --seed 7 --ledger postgres\n  ledgerlab run my-scenario.yaml --world live\n" +
		"  ledgerlab run --world live --wallet-url http://127.0.0.1:8090 --accounts A,B,C"
}

func (c *runCommand) Run(ctx context.Context, line *kong.Context) error {
	if err := c.OwnWallet.check(c.World, line); err != nil {
		return badInput(err)
	}
	return c.judgeSupervised(ctx, "Scenarios", func(runner *gate.Runner) error {
		jobs, err := gate.Load(c.World, c.Scenarios)
		if err != nil {
			return badInput(err)
		}
		for _, job := range jobs {
			job.Seed = cmp.Or(c.Seed, job.Seed)
		}
		if c.OwnWallet.WalletURL != "" {
			return c.OwnWallet.run(ctx, runner, c.Out, jobs, len(c.Scenarios) > 0)
		}
		return runner.Run(ctx, gate.Environment{World: c.World, Postgres: c.Ledger == "postgres" && c.World == fault.Sim}, jobs)
	})
}
