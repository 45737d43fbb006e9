package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/invariants/contract"
)

func init() {
	commands = append(commands, kong.DynamicCommand("restore", "Put back the accounts of a run that was cut short.", "", &restoreCommand{}))
}

type restoreCommand struct {
	File      string  `arg:"" help:"The restore file that the run left in its report directory."`
	WalletURL string  `name:"wallet-url" required:"" placeholder:"URL" help:"The wallet's base URL, as the run had it."`
	Rate      float64 `default:"${contractRate}" help:"Requests a second, at most."`
	Force     bool    `help:"Restore even if someone else has used an account since, or the URL has changed."`
	blockFlag
	walletAccess
}

func (*restoreCommand) Help() string {
	return `Give it the same credentials as the run that was cut short. It removes the file once the accounts are back.

Example:

    ledgerlab restore --wallet-url https://wallet.sandbox.example out/contract/restore-k3f9x2m7qa.jsonl`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	if !(c.Rate >= 1) {
		return badInput(errors.New("--rate must be at least 1"))
	}
	at, transport, err := c.open(ctx, c.WalletURL)
	if err != nil {
		return err
	}
	o := contract.Options{URL: at.URL.String(), Header: at.Header, Transport: transport, Rate: c.Rate, SetBlocked: c.setBlocked()}
	report, err := contract.Finish(ctx, c.File, o, c.Force)
	switch {
	case errors.Is(err, contract.ErrSetup):
		return badInput(err)
	case err != nil:
		fmt.Fprintln(os.Stderr, "ledgerlab:", err)
		return errInconclusive
	}
	for _, line := range report {
		fmt.Println(line)
	}
	return nil
}

// warnOfUnfinishedRestores names the restore files that earlier runs have left in dir.
func warnOfUnfinishedRestores(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), contract.RestoreFiles) // The pattern is valid.
	for _, name := range names {
		fmt.Fprintf(os.Stderr, "ledgerlab: another run has not put its accounts back; see ledgerlab restore --help for what to do with %s\n", filepath.Join(dir, name))
	}
}

// blockFlag lets a run block an account, which the wallet API cannot do.
type blockFlag struct {
	BlockCommand string `type:"existingfile" placeholder:"PROGRAM" help:"A program that blocks a test account when run as 'PROGRAM block NO', and lifts the block as 'PROGRAM unblock NO'."`
}

func (f blockFlag) setBlocked() func(context.Context, string, bool) error {
	if f.BlockCommand == "" {
		return nil
	}
	return func(ctx context.Context, account string, blocked bool) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		verb := "unblock"
		if blocked {
			verb = "block"
		}
		command := exec.CommandContext(ctx, f.BlockCommand, verb, account)
		command.Stderr = os.Stderr
		if err := command.Run(); err != nil {
			return fmt.Errorf("--block-command could not %s account %s: %w", verb, account, err)
		}
		return nil
	}
}
