package main

import (
	"context"

	"github.com/google/uuid"

	"safeledger/service/operate"
)

type exposureCommand struct {
	Show     showExposureCommand `cmd:"" help:"Show what counts toward the stand-in caps now."`
	WriteOff writeOffCommand     `cmd:"" help:"Book an unrecovered stand-in as lost, which frees its part of the caps."`
	LiftBar  liftBarCommand      `cmd:"" help:"Let an account stand in again although it has an unpaid stand-in."`
}

func (exposureCommand) Help() string { return examples("exposure show") }

type showExposureCommand struct{ lister }

func (showExposureCommand) Help() string { return examples("exposure show --json") }

func (c *showExposureCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Exposure(ctx, int(c.Limit)) })
}

type writeOffCommand struct {
	viewer
	signed
	ID uuid.UUID `arg:"" help:"The payment's id."`
}

func (writeOffCommand) Help() string {
	return examples("exposure write-off " + exampleID + ` --reason "account closed with no funds"`)
}

func (c *writeOffCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.WriteOff(ctx, c.ID, c.signature()) })
}

type liftBarCommand struct {
	viewer
	signed
	Account string `arg:"" help:"The account's number."`
}

func (liftBarCommand) Help() string {
	return examples(`exposure lift-bar A-17 --reason "paid by bank transfer"`)
}

func (c *liftBarCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.LiftBar(ctx, c.Account, c.signature()) })
}
