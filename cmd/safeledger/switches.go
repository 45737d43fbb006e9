package main

import (
	"context"
	"strings"

	"safeledger/service/operate"
	"safeledger/service/switches"
)

type switchesCommand struct {
	Set     setSwitchesCommand   `cmd:"" help:"Change switches, all or none."`
	Show    showSwitchesCommand  `cmd:"" help:"Show the switches, and which instances have applied them."`
	History switchHistoryCommand `cmd:"" help:"List who changed which switches, and why."`
}

const killSwitchExample = `switches set rollout.kill-switch=true --reason "captures are failing"`

func (switchesCommand) Help() string { return examples(killSwitchExample, "switches show") }

type setSwitchesCommand struct {
	viewer
	signed
	Pairs []string `arg:"" name:"name=value" sep:"none" help:"The changes. Amounts are minor units."`
}

func (setSwitchesCommand) Help() string {
	return "The switches are " + strings.Join(switches.Names(), ", ") + ".\n\n" + examples(killSwitchExample)
}

func (c *setSwitchesCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.SetSwitches(ctx, c.Pairs, c.signature()) })
}

type showSwitchesCommand struct{ viewer }

func (showSwitchesCommand) Help() string { return examples("switches show") }

func (c *showSwitchesCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Switches(ctx) })
}

type switchHistoryCommand struct{ lister }

func (switchHistoryCommand) Help() string { return examples("switches history --limit 10") }

func (c *switchHistoryCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.SwitchHistory(ctx, int(c.Limit)) })
}
