package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"safeledger/internal/process"
)

// figures are named numbers. A name ends in its unit.
type figures map[string]float64

// rate is the figure that trials are compared by.
const rate = "per_s"

func (f figures) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		digits := 2
		if f[name] >= 1000 {
			digits = 0
		}
		words = append(words, fmt.Sprintf("%s=%.*f", name, digits, f[name]))
	}
	return strings.Join(words, " ")
}

// trial is one thing to time. It starts its own processes, which end with it.
type trial struct {
	name     string
	baseline string // if set, the rate is also reported as a multiple of that trial's
	once     bool   // run in the first round only
	run      func(*session) (figures, error)
}

type result struct {
	Measurement string    `json:"measurement"`
	Trial       string    `json:"trial"`
	Median      figures   `json:"median"`
	Rounds      []figures `json:"rounds"`
}

// interleave runs every trial once in each round, reversing the order each
// time, so that a machine that speeds up or slows down favours none of them.
func (b *bench) interleave(ctx context.Context, measurement string, trials []trial) ([]result, error) {
	rounds := map[string][]figures{}
	order := slices.Clone(trials)
	for round := range b.Rounds {
		for _, t := range order {
			if t.once && round > 0 {
				continue
			}
			s := &session{bench: b, ctx: ctx, trialCleanup: new(process.Cleanup)}
			f, err := t.run(s)
			if err := errors.Join(err, s.trialCleanup.Close(), ctx.Err()); err != nil {
				return nil, fmt.Errorf("%s: %w", t.name, err)
			}
			fmt.Fprintf(os.Stderr, "  round %d, %s %s: %s\n", round+1, measurement, t.name, f)
			rounds[t.name] = append(rounds[t.name], f)
		}
		slices.Reverse(order)
	}
	results := make([]result, len(trials))
	for i, t := range trials {
		results[i] = result{measurement, t.name, median(rounds[t.name]), rounds[t.name]}
		if t.baseline != "" {
			results[i].Median["times_"+t.baseline] = results[i].Median[rate] / median(rounds[t.baseline])[rate]
		}
	}
	return results, nil
}

func median(rounds []figures) figures {
	middle := figures{}
	for name := range rounds[0] {
		var values []float64
		for _, f := range rounds {
			values = append(values, f[name])
		}
		slices.Sort(values)
		middle[name] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return middle
}

func save(dir string, results []result) error {
	text, err := json.MarshalIndent(map[string]any{"cores": runtime.NumCPU(), "go": runtime.Version(), "results": results}, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "result.json"), text, 0o600)
}
