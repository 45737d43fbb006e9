package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/google/uuid"

	"safeledger/service/operate"
)

// period is the flags that pick sales by their time.
type period struct {
	From     string `placeholder:"DATE" env:"-" xor:"start" help:"The first day, such as 2026-03-01, or an RFC 3339 time."`
	To       string `placeholder:"DATE" env:"-" help:"The last day, included, or an RFC 3339 time, excluded."`
	Days     *int   `placeholder:"N" env:"-" xor:"start" help:"Instead of --from: from the start of the day N days ago."`
	TimeZone string `default:"UTC" help:"Where days begin and end, such as Europe/Berlin."`
}

func (f period) period() (operate.Period, error) {
	if f.Days != nil {
		zoned, err := operate.ParsePeriod("", "", f.TimeZone)
		if err != nil || *f.Days < 0 || *f.Days > 10_000 {
			return zoned, cmp.Or(err, errors.New("--days must be from 0 to 10000"))
		}
		f.From = time.Now().In(zoned.Zone).AddDate(0, 0, -*f.Days).Format(time.DateOnly)
	}
	return operate.ParsePeriod(f.From, f.To, f.TimeZone)
}

// saleFilter is the flags that pick sales by whose they are.
type saleFilter struct {
	Account  string `env:"-" help:"Only this account."`
	Scope    string `env:"-" help:"Only this scope."`
	Currency string `env:"-" help:"Only this currency."`
	period
}

// searcher is the flags of the commands that read through history.
type searcher struct {
	viewer
	saleFilter
	CSV bool `name:"csv" env:"-" help:"Print CSV instead of tables."`
}

func (f searcher) search() (operate.Search, error) {
	within, err := f.period.period()
	if f.CSV && f.JSON {
		err = errors.New("give --csv or --json, not both")
	}
	return operate.Search{Account: f.Account, Scope: f.Scope, Currency: f.Currency, Period: within}, err
}

type listPaymentsCommand struct {
	searcher
	Status []string `env:"-" help:"Only APPROVED, DECLINED, REVERSAL_PENDING, REVERSED or PENDING, or a state such as CAPTURE_FAILED. Repeatable."`
	Limit  *rows    `placeholder:"100" help:"Most rows to print. Totals count them all. CSV has no limit unless this is given."`
}

func (listPaymentsCommand) Help() string {
	return examples("payments list --account A-17 --days 30", "payments list --scope shop-12 --status approved --from 2026-03-01 --to 2026-03-31 --csv")
}

func (c *listPaymentsCommand) Run(ctx context.Context) error {
	search, err := c.search()
	if err != nil {
		return err
	}
	search.Statuses = c.Status
	if c.CSV {
		return c.atDesk(ctx, func(desk operate.Desk) error { return desk.WriteSales(ctx, os.Stdout, search, (*int)(c.Limit)) })
	}
	return c.show(ctx, func(desk operate.Desk) (any, error) {
		return desk.Sales(ctx, search, int(*cmp.Or(c.Limit, new(rows(100)))))
	})
}

type totalsCommand struct{ searcher }

func (totalsCommand) Help() string {
	return "Sales are shown as they stand today, so a reversal counts on the day of its sale.\n\n" + examples("totals --from 2026-03-01 --to 2026-03-31 --csv")
}

func (c *totalsCommand) Run(ctx context.Context) error {
	search, err := c.search()
	if err != nil {
		return err
	}
	return c.atDesk(ctx, func(desk operate.Desk) error {
		totals, err := desk.Totals(ctx, search)
		switch {
		case err != nil:
			return err
		case c.CSV:
			return operate.WriteCSV(os.Stdout, totals)
		}
		return operate.Print(os.Stdout, totals, c.JSON)
	})
}

// paymentChange is the flags of a change to one payment.
type paymentChange struct {
	viewer
	signed
	ID uuid.UUID `arg:"" help:"The payment's id."`
}

type reversePaymentCommand struct{ paymentChange }

func (reversePaymentCommand) Help() string {
	return "A running instance returns the money. Repeating the command changes nothing.\n\n" + examples("payments reverse "+exampleID+` --reason "charged twice"`)
}

func (c *reversePaymentCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Reverse(ctx, c.ID, c.signature()) })
}

type collectCommand struct{ paymentChange }

func (collectCommand) Help() string {
	return "A running instance debits the account, and 'payments show' gives the result. However often it is asked for, the money is taken at most once.\n\n" +
		examples("payments collect "+exampleID+` --reason "the customer has topped up and agreed"`)
}

func (c *collectCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Collect(ctx, c.ID, c.signature()) })
}
