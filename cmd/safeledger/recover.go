package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"safeledger/service/operate"
	"safeledger/service/recovery"
)

type recoverCommand struct {
	Status recoverStatusCommand `cmd:"" help:"Say whether the ledger is fenced, why, and since when."`
	Fence  fenceCommand         `cmd:"" help:"Fence a ledger that has gone back unnoticed, as after a disk snapshot is restored."`
	Import importCommand        `cmd:"" help:"Rebuild lost payments, with their keys, from the events that the sink received."`
	Resume resumeCommand        `cmd:"" help:"Show what may be out of date, and lift the fence."`
}

func (recoverCommand) Help() string { return examples("recover status") }

// recoverer is the flags of the commands that expect a fence, and so need no warning of it.
type recoverer struct{ viewer }

func (r recoverer) show(ctx context.Context, read func(operate.Desk) (any, error)) error {
	return r.withStore(ctx, r.printing(read))
}

type recoverStatusCommand struct{ recoverer }

func (recoverStatusCommand) Help() string { return examples("recover status --json") }

func (c *recoverStatusCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.RecoveryStatus(ctx) })
}

type fenceCommand struct {
	recoverer
	signed
}

func (fenceCommand) Help() string {
	return "Every instance stops deciding at once.\n\n" + examples(`recover fence --reason "restored the disk snapshot of 02:00"`)
}

func (c *fenceCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.RaiseFence(ctx, c.signature()) })
}

type importCommand struct {
	recoverer
	signer
	Events []string `required:"" sep:"none" placeholder:"FILE" env:"-" help:"The sink's CloudEvents, one to a line or as a JSON array; - is standard input. Repeatable."`
	Scope  []string `placeholder:"NAME" env:"-" help:"Only these scopes, if other deployments share the sink."`
	Reason string   `default:"none given" help:"Why, for the audit trail."`
	DryRun bool     `help:"Show what would be rebuilt, and change nothing."`
	Limit  rows     `default:"100" help:"Most conflicts to print."`

	HoldTTL    time.Duration   `name:"hold-ttl" default:"1h" help:"The --hold-ttl of 'serve'."`
	AuditAfter []time.Duration `default:"5m,1h,24h" help:"The --audit-after of 'serve'."`
}

func (importCommand) Help() string {
	return "Events may repeat, be in any order, and be older than the backup.\n\n" + examples("recover import --events events.jsonl")
}

func (c *importCommand) Run(ctx context.Context) error {
	if c.HoldTTL <= 0 || len(c.AuditAfter) == 0 || c.AuditAfter[0] <= 0 {
		return errors.New("--hold-ttl and --audit-after must be above 0")
	}
	in := operate.Import{Scopes: c.Scope, Rules: recovery.Rules{HoldTTL: c.HoldTTL, FirstAudit: c.AuditAfter[0]}, DryRun: c.DryRun, Limit: int(c.Limit)}
	for _, name := range c.Events {
		file := os.Stdin
		if name != "-" {
			var err error
			if file, err = os.Open(name); err != nil {
				return fmt.Errorf("--events: %w", err)
			}
			defer file.Close()
		}
		in.Files = append(in.Files, operate.EventFile{Name: file.Name(), Reader: file})
	}
	var result operate.Imported
	err := c.show(ctx, func(desk operate.Desk) (_ any, err error) {
		result, err = desk.ImportEvents(ctx, in, c.because(c.Reason))
		return result, err
	})
	if err == nil && result.Events == 0 {
		fmt.Fprintln(os.Stderr, "safeledger: warning: there was no event to import; if the sink has any, export them again before you go on")
	}
	if err == nil && result.Conflicting > 0 {
		return fmt.Errorf("the events of %d payments contradict the ledger or each other, and were left out; `safeledger reconcile` shows what they moved", result.Conflicting)
	}
	return err
}

type resumeCommand struct {
	recoverer
	signer
	Reason       string        `placeholder:"TEXT" help:"Why, for the audit trail. Required unless it is a dry run."`
	DryRun       bool          `help:"Show the keys, switches and work, and leave the fence up."`
	SettleWindow time.Duration `default:"30s" help:"The --settle-window of 'serve'."`
	Limit        rows          `default:"100" help:"Most rows of each list to print. Totals count them all."`
}

func (resumeCommand) Help() string {
	return "Stand-in is switched off, and work that may have been settled by hand is held until it is redriven or closed.\n\n" +
		examples("recover resume --dry-run", `recover resume --reason "restored, imported and reconciled"`)
}

func (c *resumeCommand) Run(ctx context.Context) error {
	if !c.DryRun && c.Reason == "" {
		return errors.New("--reason is required unless it is a dry run")
	}
	return c.withStore(ctx, func(desk operate.Desk) error {
		review, err := desk.ReviewRecovery(ctx, int(c.Limit))
		if err != nil {
			return err
		}
		// The fence stays up if this cannot be shown.
		if !c.JSON {
			if err := operate.Print(os.Stdout, review, false); err != nil {
				return err
			}
			fmt.Println()
		}
		var outcome resumed
		if !c.DryRun {
			if outcome.Resumed, err = desk.Resume(ctx, c.SettleWindow, c.because(c.Reason)); err != nil {
				return err
			}
		}
		if c.JSON {
			return operate.Print(os.Stdout, struct {
				operate.Review
				resumed
			}{review, outcome}, true)
		}
		if outcome.Resumed {
			fmt.Println("The fence is lifted. The review above is from before that.")
		}
		return operate.Print(os.Stdout, outcome, false)
	})
}

type resumed struct {
	Resumed bool `json:"resumed"`
}
