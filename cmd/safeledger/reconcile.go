package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"safeledger/service/credentials"
	"safeledger/service/operate"
	"safeledger/service/reconcile"
	"safeledger/service/statement"
)

type reconcileCommand struct {
	Compare compareCommand `cmd:"" default:"withargs" help:"List the differences between the statement and the ledger. The word compare may be left out."`
	Refund  refundCommand  `cmd:"" help:"Return debits of the statement that have no payment."`
}

const reconcileExample = "reconcile --statement march.csv --from 2026-03-01 --to 2026-03-31"

func (reconcileCommand) Help() string {
	return "'safeledger reconcile compare --help' lists the flags.\n\n" + examples(reconcileExample)
}

// finding is an error that reports what a reconciliation found, and not that it failed.
type finding struct{ error }

// reconcileError gives an error of `reconcile` its exit status: 1 for a finding, and 2 for anything else.
type reconcileError struct{ error }

func (e reconcileError) ExitCode() int {
	if errors.As(e.error, new(finding)) {
		return 1
	}
	return 2
}

// withExitStatus leaves the errors of other commands as they are.
func withExitStatus(args []string, err error) error {
	if err != nil && len(args) > 0 && args[0] == "reconcile" {
		return reconcileError{err}
	}
	return err
}

// statementFlags say where a statement is and how to read it.
type statementFlags struct {
	Statement string        `required:"" placeholder:"FILE" env:"-" help:"The wallet's statement, as CSV; - is standard input."`
	From      string        `placeholder:"DATE" env:"-" help:"The statement's first day, such as 2026-03-01, or an RFC 3339 time."`
	To        string        `placeholder:"DATE" env:"-" help:"Its last day, included, or an RFC 3339 time, excluded."`
	TimeZone  string        `default:"UTC" help:"The zone of those days, and of the statement's times that name none."`
	ClockSkew time.Duration `default:"1m" help:"How far the wallet's clock may be from the ledger's."`
	DateOrder string        `enum:",dmy,mdy,ymd" default:"" placeholder:"ORDER" help:"How to read a date such as 01/02/2026: dmy, mdy or ymd."`
	Decimal   string        `enum:",point,comma" default:"" placeholder:"MARK" help:"The decimal mark, to read an amount such as 1,234: point or comma."`

	TimeColumn      string `default:"time" help:"The header of the column of times."`
	AccountColumn   string `default:"account" help:"The header of the column of accounts."`
	TypeColumn      string `default:"type" help:"The header of the column that says debit, capture or credit."`
	ReferenceColumn string `default:"reference" help:"The header of the column of references."`
	AmountColumn    string `default:"amount" help:"The header of the column of amounts, in major units."`
	CurrencyColumn  string `default:"currency" help:"The header of the column of currencies."`
}

// withStatement lends use the open statement.
func (f *statementFlags) withStatement(use func(reconcile.Request) error) error {
	period, err := operate.ParsePeriod(f.From, f.To, f.TimeZone)
	if err != nil {
		return err
	} else if f.ClockSkew < 0 || f.ClockSkew > 24*time.Hour {
		return errors.New("--clock-skew must be from 0s to 24h")
	}
	file := os.Stdin
	if f.Statement != "-" {
		if file, err = os.Open(f.Statement); err != nil {
			return fmt.Errorf("--statement: %w", err)
		}
		defer file.Close()
	}
	return use(reconcile.Request{Statement: file, Period: period, Skew: f.ClockSkew, Format: statement.Format{
		DateOrder: f.DateOrder, Decimal: f.Decimal, Zone: period.Zone,
		Columns: statement.Columns{
			Time: f.TimeColumn, Account: f.AccountColumn, Type: f.TypeColumn, Reference: f.ReferenceColumn, Amount: f.AmountColumn, Currency: f.CurrencyColumn,
		},
	}})
}

type compareCommand struct {
	lister
	statementFlags
	CSV bool `name:"csv" env:"-" help:"Print every difference as CSV, instead of tables."`
}

func (compareCommand) Help() string {
	return "It changes nothing. The exit status is 0 if they agree, 1 if they differ, and 2 if they could not be compared.\n\n" +
		examples(reconcileExample, reconcileExample+" --time-zone Europe/Berlin --amount-column Betrag --csv")
}

// comparison is a report with the first of its differences.
type comparison struct {
	reconcile.Report
	Items []reconcile.Difference `json:"items"`
}

func (c *compareCommand) Run(ctx context.Context) error {
	if c.CSV && c.JSON {
		return errors.New("give --csv or --json, not both")
	}
	result := comparison{Items: []reconcile.Difference{}}
	err := c.withStatement(func(request reconcile.Request) error {
		return c.atDesk(ctx, func(desk operate.Desk) error {
			compare := func(add func(reconcile.Difference)) (err error) {
				request.Found = func(d reconcile.Difference, _ *statement.Row) { add(d) }
				result.Report, err = reconcile.Compare(ctx, desk.Store, request)
				return err
			}
			if c.CSV {
				return operate.StreamCSV(os.Stdout, compare)
			}
			if err := compare(func(d reconcile.Difference) {
				if len(result.Items) < int(c.Limit) {
					result.Items = append(result.Items, d)
				}
			}); err != nil {
				return err
			}
			return operate.Print(os.Stdout, result, c.JSON)
		})
	})
	if err == nil && !result.Agree {
		return finding{fmt.Errorf("the statement and the ledger do not agree; differences: %d", result.Differences)}
	}
	return err
}

type refundCommand struct {
	lister
	signed
	statementFlags
	References    []uuid.UUID `arg:"" optional:"" name:"reference" help:"The references of the debits."`
	All           bool        `env:"-" help:"Every debit between --from and --to that has no payment. Not if another deployment uses the same accounts."`
	WithoutImport bool        `env:"-" help:"Refund although the ledger is fenced and no events have been imported."`
	DryRun        bool        `help:"Show what would be refunded, and change nothing."`
	WalletURL     string      `name:"wallet-url" required:"" help:"Base URL of the wallet, which must confirm each debit."`
	WalletHeader  []string    `sep:"none" placeholder:"'NAME: VALUE'" help:"Header to send to the wallet. Repeatable."`
	WalletCA      string      `name:"wallet-ca" help:"PEM file of a private CA to trust for the wallet."`
	credentials.Flags
}

func (refundCommand) Help() string {
	return "A running instance returns the money, once, however often it is asked for. After a restore, run 'recover import' first.\n\n" +
		examples("reconcile refund "+exampleID+` --statement march.csv --wallet-url http://127.0.0.1:8081 --reason "lost in the restore"`)
}

func (c *refundCommand) Run(ctx context.Context) error {
	if c.All == (len(c.References) > 0) {
		return errors.New("give either the references of debits or --all")
	}
	client, err := operate.WalletLookup(ctx, c.WalletURL, c.WalletHeader, c.WalletCA, c.Flags)
	if err != nil {
		return err
	}
	f := reconcile.Refunder{Wallet: client, By: c.signature(), DryRun: c.DryRun, Limit: int(c.Limit), Done: reconcile.Refunds{Items: []reconcile.Refund{}}}
	err = c.withStatement(func(request reconcile.Request) error {
		return c.atDesk(ctx, func(desk operate.Desk) error {
			if !c.WithoutImport {
				if err := desk.CheckImported(ctx); err != nil {
					return err
				}
			}
			if f.Desk = desk; c.All {
				return f.All(ctx, request)
			}
			return f.Named(ctx, request, c.References)
		})
	})
	if err == nil || len(f.Done.Items) > 0 {
		err = errors.Join(err, operate.Print(os.Stdout, f.Done, c.JSON))
	}
	if err == nil && f.Done.Refused > 0 {
		return finding{fmt.Errorf("some debits were not refunded; refused: %d", f.Done.Refused)}
	}
	return err
}
