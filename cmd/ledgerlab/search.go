package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/chaos/search"
	"safeledger/invariants"
)

func init() {
	commands = append(commands, kong.DynamicCommand("search", "Simulate generated scenarios, and shrink one that fails.", "", &searchCommand{}))
}

// defaultRuns is enough to reach everything that a search must.
const defaultRuns = 20_000

type searchCommand struct {
	Seed   uint64        `default:"1" help:"Decides every scenario of the search."`
	Runs   int           `xor:"length" placeholder:"N" help:"How many scenarios, over all shards (default: 20000)."`
	For    time.Duration `xor:"length" placeholder:"DURATION" help:"Search for this long instead."`
	Shard  string        `default:"1/1" placeholder:"I/N" help:"Take the Ith of N equal parts, counting from 1."`
	Ledger string        `default:"memory" enum:"memory,postgres" help:"memory, or postgres for the production SQL."`
	Sample bool          `help:"Pass even if some fault or line was never reached, as in a search kept short on purpose."`
	Large  bool          `help:"Draw only sustained runs of about 4,000 sales each."`
	Only   string        `placeholder:"INVARIANT" help:"Stop and shrink only when this invariant breaks."`
	runnerFlags
}

func (*searchCommand) Help() string {
	return "It uses every core; GOMAXPROCS limits that.\n\nExamples:\n\n  ledgerlab search --for 1m\n  ledgerlab search --seed 42 --runs 100000 --shard 3/8"
}

func (c *searchCommand) Run(ctx context.Context) error {
	o := search.Options{Seed: c.Seed, Runs: c.Runs, For: c.For, Postgres: c.Ledger == "postgres", Sample: c.Sample, Large: c.Large, Only: c.Only}
	if c.Only != "" {
		if err := invariants.Known(c.Only); err != nil {
			return badInput(fmt.Errorf("--only: %w", err))
		}
	}
	if err := parseShard(c.Shard, &o.Shard, &o.Shards); err != nil {
		return badInput(err)
	}
	if o.Runs < 0 || o.For < 0 {
		return badInput(errors.New("--runs and --for must be positive"))
	}
	if o.Runs == 0 && o.For == 0 {
		o.Runs = defaultRuns
	}
	return c.judgeSupervised(ctx, "Search", func(runner *gate.Runner) error { return runner.SearchShard(ctx, o, version) })
}

// parseShard reads the value of --shard.
func parseShard(text string, shard, shards *int) error {
	if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", shard, shards); err != nil || *shard < 1 || *shard > *shards {
		return fmt.Errorf("--shard must be I/N with I from 1 to N, not %q", text)
	}
	return nil
}
