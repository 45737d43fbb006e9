// Command bench measures the service's binary, beside its peers where it has
// any, on one throwaway durable PostgreSQL. `make bench` builds and runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Measure []string `default:"payments,drain" enum:"all,${names}" help:"What to measure: all, or any of ${names}."`
	Rounds  int      `default:"3" help:"Interleaved rounds; each figure is their median. The soak runs once."`
	Out     string   `default:"out/bench" help:"Folder for result.json and the logs."`

	Window      time.Duration `default:"5s" help:"Measured time of each closed-loop trial, after a fifth of that to warm up."`
	Settled     int           `default:"100000" help:"Settled payments in the ledger at the start of a trial."`
	Connections []int         `default:"1,32,128" help:"payments: numbers of connections."`
	Captures    int           `default:"20000" help:"drain: captures to work off."`
	BacklogFor  time.Duration `default:"30s" help:"backlog: length of the load."`
	OverloadFor time.Duration `default:"1m" help:"overload: length of the load."`
	History     int           `default:"5000000" help:"history: settled payments to compare with --settled. search: payments of the last year."`
	SoakFor     time.Duration `default:"15m" help:"soak: length of the load."`
	SoakRate    float64       `default:"1000" help:"soak: payments a second, half of them on holds."`
	Sizes       []int         `default:"10000,1000000" help:"replays to hot-account: settled payments. The relay finds a tenth of their events undelivered."`

	ServiceBin string `placeholder:"FILE" help:"The safeledger binary (default: beside this one)."`
	PeersBin   string `placeholder:"FILE" help:"The bench-peers binary (default: beside this one)."`
	Stub       string `hidden:"" help:"Only serve the stub wallet and sink, on this address."`
}

// Validate is called by kong.
func (o *options) Validate() error {
	counts := slices.Concat(o.Connections, o.Sizes, []int{o.Rounds, o.Settled, o.History, int(o.SoakRate)})
	shortest := min(o.Window, o.BacklogFor, o.OverloadFor, o.SoakFor)
	if slices.Min(counts) < 1 || o.Captures < 2 || shortest < 100*time.Millisecond {
		return errors.New("counts must be at least 1, --captures 2, and times 100ms")
	}
	return nil
}

// measurements are in the order in which they run.
var measurements = []struct {
	name string
	plan func(*bench) []trial
}{
	{"payments", (*bench).payments}, {"drain", (*bench).drain}, {"distance", (*bench).distance},
	{"backlog", (*bench).backlog}, {"overload", (*bench).overload},
	{"replays", (*bench).replays}, {"status", (*bench).statusReads}, {"reversals", (*bench).reversals},
	{"standin", (*bench).standIns}, {"relay", (*bench).relay}, {"hot-account", (*bench).hotAccount},
	{"history", (*bench).history}, {"search", (*bench).search}, {"soak", (*bench).soak},
}

func main() {
	var (
		o     options
		names []string
	)
	for _, m := range measurements {
		names = append(names, m.name)
	}
	cli := kong.Parse(&o, kong.Name("bench"), kong.Vars{"names": strings.Join(names, ",")},
		kong.Description("Measures the service beside its peers. Example: make bench ARGS='--measure overload --rounds 1'"))
	if o.Stub != "" {
		cli.FatalIfErrorf(serveStub(o.Stub))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, o)
	stop()
	cli.FatalIfErrorf(err)
}

func run(ctx context.Context, o options) (err error) {
	b := &bench{options: o}
	defer func() { err = errors.Join(err, b.cleanup.Close()) }()
	if err := b.start(ctx); err != nil {
		return err
	}
	var results []result
	for _, m := range measurements {
		if !slices.Contains(o.Measure, m.name) && !slices.Contains(o.Measure, "all") {
			continue
		}
		medians, err := b.interleave(ctx, m.name, m.plan(b))
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		for _, r := range medians {
			fmt.Printf("%-12s %-16s %s\n", r.Measurement, r.Trial, r.Median)
		}
		// Saved each time, so that an interrupted run keeps what it has.
		results = append(results, medians...)
		if err := save(o.Out, results); err != nil {
			return err
		}
	}
	return nil
}
