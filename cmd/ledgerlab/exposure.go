package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"safeledger/internal/outdir"
	"safeledger/invariants/verdict"
	"safeledger/reports/exposure"
	"safeledger/reports/page"
	"safeledger/reports/whatif"
	"safeledger/service/ledger"
)

func init() {
	commands = append(commands, kong.DynamicCommand("exposure", "Report on stand-in exposure: of a run, of a ledger, or under limits that you might set.", "", &exposureCommand{}))
}

type exposureCommand struct {
	Source  recordSource `embed:""`
	WhatIf  optionalFile `placeholder:"FILE" help:"Advise on limits, from this file of assumptions. With a ledger, its figures complete the file, which may then be left out."`
	Example bool         `help:"Print a what-if file to start from."`
	Out     string       `default:"out/exposure" placeholder:"DIR" help:"Folder for the page and its CSV (${default})."`
}

func (*exposureCommand) Help() string {
	return `With no source, it simulates the scenario standin-outage.

Examples:

  ledgerlab exposure standin-outage
  ledgerlab exposure --database-url postgres://reader@db/ledger --from 2026-03-01 --to 2026-03-31
  ledgerlab exposure --example > mine.yaml
  ledgerlab exposure --what-if mine.yaml
  ledgerlab exposure --what-if --database-url postgres://reader@db/ledger`
}

func (c *exposureCommand) Run(ctx context.Context) error {
	switch {
	case c.Example:
		_, err := os.Stdout.Write(whatif.Example)
		return err
	case c.WhatIf.given:
		return c.whatIf(ctx)
	}
	if err := outdir.Free(c.Out, page.Index, exposure.CSV); err != nil {
		return badInput(err)
	}
	// Stand-ins from any time before the period may still be unpaid in it, so the range has no start.
	record, err := c.Source.read(ctx, "standin-outage", func(l *openLedger) (record, error) {
		return l.read(ctx, ledger.Range{To: l.to, StandInOnly: true})
	})
	if err != nil {
		return err
	}
	report := exposure.New(record.History, record.period)
	for _, check := range record.failed {
		report.Warnings = append(report.Warnings, "This run failed the safety check "+check.Name+", so its figures may be wrong. Tell the service's engineers: the commands ledgerlab run and ledgerlab check show why.")
	}
	if err := report.Write(c.Out); err != nil {
		return err
	}
	printSummary(c.Out, append(append(report.Conclusion(), report.Describe(record.period)), report.Warnings...))
	if len(report.Warnings) > 0 {
		return conclude(verdict.Fail)
	}
	return nil
}

func printSummary(dir string, lines []string) {
	for _, line := range lines {
		fmt.Println(page.Line(line))
	}
	fmt.Println("Report:", filepath.Join(dir, page.Index))
}
