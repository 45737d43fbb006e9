package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/reports/cutover"
	"safeledger/reports/run"
	"safeledger/scenarios"
	"safeledger/service/ledger"
)

func init() {
	commands = append(commands, kong.DynamicCommand("cutover", "Compare holds with their direct-debit control: go, no-go or too little data.", "", &cutoverCommand{}))
}

// defaultSoak covers every day of the week. It is also the least that is read of a ledger by default.
const defaultSoak = 7 * 24 * time.Hour

// days is a duration that may also be written as a whole number of days, such as 14d.
type days time.Duration

func (d *days) UnmarshalText(text []byte) error {
	if count, found := strings.CutSuffix(string(text), "d"); found {
		if n, err := strconv.ParseUint(count, 10, 16); err == nil {
			*d = days(time.Duration(n) * 24 * time.Hour)
			return nil
		}
	}
	length, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("must be a time such as 14d or 36h, not %q", text)
	}
	*d = days(length)
	return nil
}

type cutoverCommand struct {
	Source        recordSource    `embed:""`
	DeclineMargin scenarios.Share `default:"1%" placeholder:"SHARE" help:"How many points more often holds may be declined (${default})."`
	P99Margin     time.Duration   `name:"p99-margin" default:"100ms" help:"How much longer holds may take to answer 99 payments in 100."`
	Soak          *days           `placeholder:"TIME" help:"How long holds must have run at 100% for a go, such as 14d or 36h. Default: 7d for a ledger, and none for a run."`
	Out           string          `default:"out/cutover" placeholder:"DIR" help:"Folder for index.html, junit.xml and result.json (${default})."`
}

func (*cutoverCommand) Help() string {
	return `Exits 0 for go, 1 for no-go and 3 for too little data. With no source, it simulates the scenario cutover. Without --from, it reads 7 days of a ledger, or as long as --soak if that is longer.

Examples:

  ledgerlab cutover cutover
  ledgerlab cutover --database-url postgres://reader@db/ledger --from 2026-03-01`
}

func (c *cutoverCommand) Run(ctx context.Context) error {
	soak := time.Duration(*cmp.Or(c.Soak, new(days(defaultSoak))))
	if c.P99Margin < 0 || soak < 0 || c.DeclineMargin >= 1 {
		return badInput(errors.New("--p99-margin and --soak cannot be negative, and --decline-margin must be below 100%, such as 1%"))
	}
	if err := run.Prepare(c.Out); err != nil {
		return badInput(err)
	}
	record, err := c.Source.read(ctx, "cutover", func(l *openLedger) (record, error) { return readRollout(ctx, l, soak) })
	if err != nil {
		return err
	}
	if c.Soak == nil && record.World != "" { // A run lasts minutes, so it cannot be asked for a soak.
		soak = 0
	}
	report := cutover.New(record.History, record.period, cutover.Margins{DeclineRate: float64(c.DeclineMargin), P99: c.P99Margin, Soak: soak})
	report.Veto(record.failed)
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

// readRollout reads the period's payments. If it ends in the soak, it also reads the earlier direct
// debits that the soak is compared with.
func readRollout(ctx context.Context, l *openLedger, soak time.Duration) (record, error) {
	l.from = cmp.Or(l.from, l.end().Add(-max(soak, defaultSoak)))
	r, err := l.read(ctx, ledger.Range{From: l.from, To: l.to})
	if err != nil {
		return r, err
	}
	baseline, soaking := cutover.Baseline(r.Ledger.Switches, r.period)
	if !soaking || baseline.From >= r.period.From {
		return r, nil
	}
	earlier, err := l.read(ctx, ledger.Range{From: l.now.Add(baseline.From), To: l.now.Add(min(baseline.To, r.period.From))})
	r.Ledger.Payments = append(earlier.Ledger.Payments, r.Ledger.Payments...)
	return r, err
}
