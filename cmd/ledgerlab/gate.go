package main

import (
	"context"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
)

func init() {
	commands = append(commands,
		kong.DynamicCommand("chaos", "Run the catalogue simulated, a short search, and some scenarios live.", "", &chaosCommand{}),
		kong.DynamicCommand("gate", "Give one verdict on a release.", "", &gateCommand{}))
}

type chaosCommand struct{ runnerFlags }

func (*chaosCommand) Help() string { return "Example:\n\n  ledgerlab chaos --out out/chaos" }

func (c *chaosCommand) Run(ctx context.Context) error {
	policy, err := gate.ChaosPolicy()
	if err != nil {
		return err
	}
	return c.judgeSupervised(ctx, "Chaos", func(runner *gate.Runner) error { return runner.Gate(ctx, policy, false) })
}

type gateCommand struct {
	Policy   string `placeholder:"FILE" help:"Replaces parts of the built-in policy: seeds, live scenarios and their objectives."`
	FailFast bool   `help:"End at the first stage that fails."`
	previousFlag
	runnerFlags
}

func (*gateCommand) Help() string {
	return "Simulations run the service that is built into ledgerlab; live scenarios run --service-bin.\n\n" +
		"Example:\n\n  ledgerlab gate --service-bin dist/safeledger --previous-bin released/safeledger --policy gate.yaml --out out/gate"
}

func (c *gateCommand) Run(ctx context.Context) error {
	return c.judgeSupervised(ctx, "Release gate", func(runner *gate.Runner) error {
		policy, err := gate.GatePolicy(c.Policy)
		if err != nil {
			return badInput(err)
		}
		if err := c.setPrevious(ctx, runner); err != nil {
			return err
		}
		return runner.Gate(ctx, policy, c.FailFast)
	})
}
