package main

import (
	"context"

	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
)

type eventsCommand struct {
	List    listEventsCommand    `cmd:"" help:"List the events that the sink has refused, and those set aside."`
	Park    parkEventsCommand    `cmd:"" help:"Set refused events aside, with their payments' later events. They are kept, and no longer tried."`
	Redrive redriveEventsCommand `cmd:"" help:"Have refused or parked events sent now, and end any pause that the sink has asked for."`
}

func (eventsCommand) Help() string { return examples("events list") }

type eventFilter struct {
	IDs   []string `arg:"" optional:"" name:"id" help:"Only these events, or the events of these payments."`
	Error string   `placeholder:"TEXT" env:"-" help:"Only events whose last error has this in it, such as 400."`
}

func (f eventFilter) filter(limit rows) postgres.EventFilter {
	return postgres.EventFilter{IDs: f.IDs, Error: f.Error, Limit: int(limit)}
}

type listEventsCommand struct {
	lister
	eventFilter
	Parked bool `help:"Only events that are set aside."`
}

func (listEventsCommand) Help() string { return examples("events list --error 400") }

func (c *listEventsCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Events(ctx, c.filter(c.Limit), c.Parked) })
}

// moveEvents is the flags of park and redrive.
type moveEvents struct {
	viewer
	signed
	eventFilter
	Limit rows `default:"1000" help:"Most events to pick, oldest first."`
}

type parkEventsCommand struct{ moveEvents }

func (parkEventsCommand) Help() string {
	return examples(`events park --error 400 --reason "the sink cannot read these"`)
}

func (c *parkEventsCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.ParkEvents(ctx, c.filter(c.Limit), c.signature()) })
}

type redriveEventsCommand struct{ moveEvents }

func (redriveEventsCommand) Help() string {
	return examples(`events redrive --reason "the sink is mended"`)
}

func (c *redriveEventsCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.RedriveEvents(ctx, c.filter(c.Limit), c.signature()) })
}
