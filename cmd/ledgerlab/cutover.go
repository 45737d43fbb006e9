package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/invariants/history"
	"safeledger/reports/cutover"
	"safeledger/scenarios"
	"safeledger/service/ledger"
)

func init() {
	commands = append(commands, kong.DynamicCommand("cutover", "Compare holds with their direct-debit control: go, no-go or too little data.", "", &cutoverCommand{}))
}

type cutoverCommand struct {
	Source        recordSource    `embed:""`
	DeclineMargin scenarios.Share `default:"1%" placeholder:"SHARE" help:"How many points more often holds may be declined (${default})."`
	P99Margin     time.Duration   `name:"p99-margin" default:"100ms" help:"How much higher the holds' p99 may be."`
	Out           string          `default:"out/cutover" placeholder:"DIR" help:"Folder for index.html, junit.xml and result.json (${default})."`
}

func (*cutoverCommand) Help() string {
	return `Exits 0 for go, 1 for no-go and 3 for too little data. With no source, it simulates the scenario cutover. Without --from, it reads 7 days of a ledger.

Examples:

  ledgerlab cutover cutover
  ledgerlab cutover --database-url postgres://reader@db/ledger --from 2026-03-01`
}

func (c *cutoverCommand) Run(ctx context.Context) error {
	if c.P99Margin < 0 || c.DeclineMargin >= 1 {
		return badInput(errors.New("--p99-margin cannot be negative, and --decline-margin must be below 100%, such as 1%"))
	}
	record, err := c.Source.read(ctx, "cutover", history.Load, func(r ledger.Range) ledger.Range {
		r.From = cmp.Or(r.From, cmp.Or(r.To, time.Now()).AddDate(0, 0, -7))
		return r
	})
	if err != nil {
		return err
	}
	report := cutover.New(record.History, record.period, cutover.Margins{DeclineRate: float64(c.DeclineMargin), P99: c.P99Margin})
	if len(record.failed) > 0 {
		report.Veto(record.failed)
	}
	if err := report.Write(c.Out); err != nil {
		return err
	}
	lines := append(report.Conclusion(), report.Describe(record.period))
	for _, measure := range report.Measures {
		lines = append(lines, "- "+measure.String())
	}
	printSummary(c.Out, lines)
	return conclude(report.Verdict)
}
