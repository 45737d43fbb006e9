package main

import (
	"context"
	"errors"
	"os"

	"github.com/google/uuid"

	"safeledger/service/operate"
)

type exposureCommand struct {
	Show     showExposureCommand `cmd:"" help:"Show what counts toward the stand-in caps now."`
	WriteOff writeOffCommand     `cmd:"" help:"Book unrecovered stand-ins as lost, which frees their part of the caps."`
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
	signer
	saleFilter
	IDs    []uuid.UUID `arg:"" optional:"" name:"id" help:"Only these payments."`
	All    bool        `env:"-" help:"Every unrecovered stand-in."`
	Reason string      `placeholder:"TEXT" help:"Why, for the audit trail. Required unless it is a dry run."`
	Limit  rows        `default:"1000" help:"Most stand-ins to write off, oldest first."`
	DryRun bool        `help:"Show what would be written off, and change nothing."`
}

func (writeOffCommand) Help() string {
	return examples("exposure write-off "+exampleID+` --reason "account closed with no funds"`, "exposure write-off --to 2026-03-31 --currency EUR --dry-run")
}

func (c *writeOffCommand) Run(ctx context.Context) error {
	within, err := c.period.period()
	filtered := c.Account+c.Scope+c.Currency != "" || !within.From.IsZero() || !within.To.IsZero()
	switch {
	case err != nil:
		return err
	case !filtered && len(c.IDs) == 0 && !c.All && !c.DryRun:
		return errors.New("give a payment's id, a filter or --all; --dry-run shows what they pick")
	case !filtered && len(c.IDs) == 1 && !c.DryRun:
		return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.WriteOff(ctx, c.IDs[0], c.because(c.Reason)) })
	}
	return c.atDesk(ctx, func(desk operate.Desk) error {
		filter := operate.Filter{IDs: c.IDs, Account: c.Account, Scope: c.Scope, Currency: c.Currency}
		result, err := desk.WriteOffAll(ctx, operate.WriteOffs{Filter: filter, Period: within, Limit: int(c.Limit), DryRun: c.DryRun}, c.because(c.Reason))
		if err != nil && result.Matched == 0 {
			return err
		}
		return errors.Join(err, operate.Print(os.Stdout, result, c.JSON)) // An interrupted run tells how far it got.
	})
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
