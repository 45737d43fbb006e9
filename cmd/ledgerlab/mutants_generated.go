package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"safeledger/chaos/gate"
	"safeledger/chaos/mutants/edits"
	"safeledger/chaos/mutants/generated"
	"safeledger/chaos/mutants/worker"
)

// editFlags are the flags of `mutants --generated`.
type editFlags struct {
	In        []string `placeholder:"PATH" help:"Only the edits of these packages or files, such as service/wallet."`
	Since     string   `placeholder:"REV" help:"Only the edits of lines that have changed since this commit."`
	Sample    int      `placeholder:"N" help:"Only N edits, drawn by the seed."`
	Shard     string   `default:"1/1" placeholder:"I/N" help:"Take the Ith of N equal parts, counting from 1."`
	Seed      uint64   `default:"1" help:"Decides the sample and the generated scenarios."`
	Runs      int      `default:"500" placeholder:"N" help:"How many generated scenarios judge each edit, besides the catalogue and the regressions (default: 500)."`
	Floor     float64  `default:"80" placeholder:"PERCENT" help:"Fail if a smaller share of the edits is caught (default: 80)."`
	List      bool     `help:"Print the selected edits and try none."`
	BuildEach bool     `help:"Build each edit from its diff and run every scenario on it. This is slow, and serves to check a result."`
}

func (f editFlags) run(ctx context.Context, ids []string, out string) error {
	selected, err := f.selectEdits(ctx, ids)
	if err != nil {
		return badInput(err)
	}
	if f.List {
		for _, e := range selected {
			fmt.Printf("%s\tline %d\t%s\n", e.ID, e.Line, e.Kind)
		}
		return nil
	}
	if err := generated.RemoveReport(out); err != nil {
		return badInput(err)
	}
	bar := gate.NewProgress(os.Stderr, "edits", len(selected))
	results, err := generated.TryAll(ctx, selected, generated.Options{
		Checkout: ".", Search: worker.Search{Seed: f.Seed, Runs: f.Runs}, BuildEach: f.BuildEach, Progress: bar.Step,
	})
	bar.Close()
	if err != nil {
		return err
	}
	report := generated.NewReport(results, f.Floor)
	if err := report.Write(out, os.Stdout); err != nil {
		return err
	}
	return conclude(report.Verdict())
}

func (f editFlags) selectEdits(ctx context.Context, ids []string) ([]edits.Edit, error) {
	s := edits.Selection{Paths: f.In, IDs: ids, Since: f.Since, Sample: f.Sample, Seed: f.Seed}
	if err := parseShard(f.Shard, &s.Shard, &s.Shards); err != nil {
		return nil, err
	}
	if f.Sample < 0 || f.Runs < 0 {
		return nil, errors.New("--sample and --runs must not be negative")
	}
	if isPercent := f.Floor >= 0 && f.Floor <= 100; !isPercent {
		return nil, fmt.Errorf("--floor must be from 0 to 100, not %v", f.Floor)
	}
	return edits.List(ctx, ".", generated.Packages, s)
}
