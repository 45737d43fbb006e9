package main

import (
	"context"
	"errors"
	"os"

	"github.com/google/uuid"

	"safeledger/service/operate"
)

type workCommand struct {
	List    listWorkCommand  `cmd:"" help:"List open and DEAD work and closed refunds, with the money owed in each currency."`
	Redrive redriveCommand   `cmd:"" help:"Give DEAD work a fresh run of attempts now, at a steady pace."`
	Close   closeWorkCommand `cmd:"" help:"End a DEAD item for good. It moves no money."`
}

func (workCommand) Help() string { return examples("work list --dead") }

type workFilter struct {
	Kind     string `help:"Only this work: DECIDE, CAPTURE, POST_STANDIN, COLLECT, RESOLVE_UNKNOWN or REVERSE."`
	Scope    string `help:"Only this scope."`
	Account  string `help:"Only this account."`
	Currency string `help:"Only this currency."`
	Held     bool   `help:"Only work that a recovery has held for review."`
	Error    string `placeholder:"CODE" help:"Only work whose last error was this, such as ACCOUNT_BLOCKED."`
}

func (f workFilter) filter(dead bool, ids []uuid.UUID) operate.Filter {
	return operate.Filter{IDs: ids, Dead: dead, Held: f.Held, Kind: f.Kind, Scope: f.Scope, Account: f.Account, Currency: f.Currency, Error: f.Error}
}

type listWorkCommand struct {
	lister
	workFilter
	Dead bool `help:"Only DEAD work."`
}

func (listWorkCommand) Help() string { return examples("work list --dead --currency EUR") }

func (c *listWorkCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Work(ctx, c.filter(c.Dead, nil), int(c.Limit)) })
}

type redriveCommand struct {
	viewer
	workFilter
	signer
	IDs    []uuid.UUID `arg:"" optional:"" name:"id" help:"Only these payments."`
	Reason string      `placeholder:"TEXT" help:"Why, for the audit trail. Required unless it is a dry run."`
	Rate   float64     `default:"10" help:"Items a second."`
	Limit  rows        `default:"1000" help:"Most items to redrive, oldest first."`
	DryRun bool        `help:"Show what would be redriven, and change nothing."`
}

func (redriveCommand) Help() string {
	return examples("work redrive --error ACCOUNT_BLOCKED --dry-run", `work redrive --account A-17 --reason "account unblocked"`)
}

func (c *redriveCommand) Run(ctx context.Context) error {
	return c.atDesk(ctx, func(desk operate.Desk) error {
		redrive := operate.Redrive{Filter: c.filter(true, c.IDs), Limit: int(c.Limit), Rate: c.Rate, DryRun: c.DryRun}
		result, err := desk.Redrive(ctx, redrive, c.because(c.Reason))
		if err != nil && result.Matched == 0 {
			return err
		}
		return errors.Join(err, operate.Print(os.Stdout, result, c.JSON)) // an interrupted run tells how far it got
	})
}

type closeWorkCommand struct{ paymentChange }

func (closeWorkCommand) Help() string {
	return "A refund stays REVERSAL_PENDING and is no longer tried, a capture becomes CAPTURE_FAILED, and a stand-in posting STANDIN_UNRECOVERED.\n\n" +
		examples("work close "+exampleID+` --reason "refunded by bank transfer"`)
}

func (c *closeWorkCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Close(ctx, c.ID, c.signature()) })
}
