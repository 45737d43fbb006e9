package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/internal/yamlfile"
	"safeledger/invariants/history"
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
	WhatIf  string       `placeholder:"FILE" help:"Simulate the candidate limits in this file of assumptions."`
	Example bool         `help:"Print a what-if file to start from."`
	Out     string       `default:"out/exposure" placeholder:"DIR" help:"Folder for the page and its CSV (${default})."`
}

func (*exposureCommand) Help() string {
	return `With no source, it simulates the scenario standin-outage.

Examples:

  ledgerlab exposure standin-outage
  ledgerlab exposure --database-url postgres://reader@db/ledger --from 2026-03-01 --to 2026-03-31
  ledgerlab exposure --example > mine.yaml
  ledgerlab exposure --what-if mine.yaml`
}

func (c *exposureCommand) Run(ctx context.Context) error {
	switch {
	case c.Example:
		_, err := os.Stdout.Write(whatif.Example)
		return err
	case c.WhatIf != "" && c.Source != (recordSource{}):
		return badInput(errors.New("--what-if makes its own runs; leave out the run, --database-url, --from and --to"))
	case c.WhatIf != "":
		return c.sweep(ctx)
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
		report.Warnings = append(report.Warnings, "This run failed the safety check "+check.Name+", so its figures may be wrong. Tell the service's engineers: `ledgerlab run` or `ledgerlab check` shows why.")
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

func (c *exposureCommand) sweep(ctx context.Context) error {
	data, err := yamlfile.ReadFile(c.WhatIf)
	if err != nil {
		return badInput(err)
	}
	assumptions, err := whatif.Parse(c.WhatIf, data)
	if err != nil {
		return badInput(err)
	}
	// The folder is made first, so that a bad path is reported before the long sweep and not after it.
	if err := os.MkdirAll(c.Out, 0o755); err != nil {
		return badInput(err)
	}
	// The runs are small and short-lived, so collecting less often saves time for little memory.
	debug.SetGCPercent(400)
	progress := gate.NewProgress(os.Stderr, "what-if runs", assumptions.Runs())
	sweep, err := assumptions.Sweep(ctx, progress.Step)
	progress.Close()
	if violation, ok := errors.AsType[*whatif.ViolationError](err); ok {
		saved := filepath.Join(c.Out, "what-if"+history.Extension)
		fmt.Fprintf(os.Stderr, "%v\nTo see why: ledgerlab check %s\n", err, saved)
		return cmp.Or(violation.History.Save(saved), conclude(verdict.Fail))
	} else if err != nil {
		return err
	}
	report := whatif.New(sweep)
	if err := report.Write(c.Out); err != nil {
		return err
	}
	lines := report.Conclusion()
	if report.Best != nil {
		lines = append(lines, "To apply it: "+report.Command(report.Best))
	}
	printSummary(c.Out, lines)
	return nil
}

func printSummary(dir string, lines []string) {
	for _, line := range lines {
		fmt.Println(page.Line(line))
	}
	fmt.Println("Report:", filepath.Join(dir, page.Index))
}
