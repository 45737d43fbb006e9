// Package search simulates generated scenarios by the thousand, and shrinks the first that fails.
package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos"
	"safeledger/chaos/sim"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/generate"
)

// Options say what to search. It ends at Runs or after For, whichever is set and comes first.
type Options struct {
	Seed uint64        `json:"seed"`
	Runs int           `json:"runs"` // over all shards
	For  time.Duration `json:"for"`
	Skip int           `json:"skip,omitempty"` // how many of the seed's first scenarios are left out; Runs does not count them
	// This search takes every Shards-th scenario, from number Shard, counting from 1.
	Shard  int `json:"shard"`
	Shards int `json:"shards"`
	// Postgres runs each scenario on the production SQL, and compares that with the in-memory ledger.
	Postgres bool `json:"postgres"`
	// Sample lets a short search pass whatever it has reached.
	Sample bool   `json:"sample"`
	Large  bool   `json:"large"` // if set, every scenario is a large sustained run
	Only   string `json:"only"`  // if set, failures of other invariants do not end the search

	// Ledgers has one entry for each worker: its database if Postgres is set, and otherwise nil.
	Ledgers  []*sim.Postgres `json:"-"`
	Announce sim.Announcer   `json:"-"`
	Progress func()          `json:"-"` // called after each scenario
}

// Name is the search's name in a report.
func (o Options) Name() string {
	if o.Postgres {
		return "search-postgres"
	}
	return "search"
}

// RequiresReach reports whether the search is judged on what it has reached. One shard of several is
// not, because the others may reach the rest. Merge judges their sum.
func (o Options) RequiresReach() bool { return !o.Sample && o.Shards <= 1 }

// Result is a search's totals, and its failure if it found one.
type Result struct {
	Tally
	Failure *Failure
}

// Failure is a scenario that breaks an invariant, shrunk.
type Failure struct {
	Scenario  *scenarios.Scenario
	Invariant string
	Number    int           // of the generated scenario
	After     time.Duration // how long the search took to find it
}

type search struct {
	Options
	started time.Time

	mu   sync.Mutex
	next int
	Result
}

// Run searches on as many goroutines as there are Ledgers.
func Run(ctx context.Context, o Options) (Result, error) {
	s := &search{Options: o, started: time.Now(), next: o.Skip + max(o.Shard, 1), Result: Result{Tally: newTally(o)}}
	workers, working := errgroup.WithContext(ctx)
	for _, ledger := range o.Ledgers {
		workers.Go(func() error {
			for number, more := s.take(); more && working.Err() == nil; number, more = s.take() {
				if err := s.try(working, number, sim.Options{Ledger: ledger, Announce: o.Announce}); err != nil {
					return fmt.Errorf("generated scenario %d of seed %d: %w", number, o.Seed, err)
				}
			}
			return working.Err()
		})
	}
	err := workers.Wait()
	s.Totals.WallSeconds = time.Since(s.started).Seconds()
	s.conclude(o.RequiresReach())
	if f := s.Failure; f != nil && err == nil {
		f.Scenario, err = Shrink(ctx, f.Scenario, f.Invariant, sim.Options{Ledger: o.Ledgers[0], Announce: o.Announce})
	}
	return s.Result, err
}

// take hands a worker the number of the next scenario, and reports whether the search goes on.
func (s *search) take() (number int, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number = s.next
	s.next += max(s.Shards, 1)
	runsLeft := s.Runs == 0 || number <= s.Skip+s.Runs
	timeLeft := s.For == 0 || time.Since(s.started) < s.For
	return number, s.Failure == nil && runsLeft && timeLeft
}

// Scenario is the scenario with this number in the search of a seed.
func Scenario(seed uint64, number int) (*scenarios.Scenario, error) {
	return generate.Scenario(seedOf(seed, number))
}

func seedOf(search uint64, number int) uint64 {
	const seedBits = 48
	return rand.NewPCG(search, uint64(number)).Uint64() >> (64 - seedBits)
}

func (s *search) try(ctx context.Context, number int, o sim.Options) error {
	draw := generate.Scenario
	if s.Large {
		draw = generate.Large
	} else if s.Postgres { // A sustained run costs the SQL as much as ten others, and asks nothing else of it.
		draw = generate.Short
	}
	scenario, err := draw(seedOf(s.Seed, number))
	if err != nil {
		return err
	}
	run, h, err := simulate(ctx, scenario, o)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Scenarios++
	s.add(run, fmt.Sprintf("in generated scenario %d: ", number))
	s.Reach.add(h)
	if s.Progress != nil {
		s.Progress()
	}
	// Every worker finishes the scenario that it has begun, and the failure with the lowest
	// number is kept, so a search always reports the same one.
	if broken := firstBroken(run.Checks, s.Only); broken != "" && (s.Failure == nil || number < s.Failure.Number) {
		s.Failure = &Failure{Scenario: scenario, Invariant: broken, Number: number, After: time.Since(s.started)}
	}
	return nil
}

// simulate runs a scenario and judges it.
func simulate(ctx context.Context, s *scenarios.Scenario, o sim.Options) (verdict.Run, *history.History, error) {
	h, agreement, err := Simulate(ctx, s, o, false)
	if err != nil {
		return verdict.Run{}, nil, err
	}
	return chaos.Judge(h, time.Now(), agreement...), h, nil
}

// firstBroken names the first failed check, if any; with only, just that one counts.
func firstBroken(checks []verdict.Check, only string) string {
	for _, check := range checks {
		if check.Verdict == verdict.Fail && (only == "" || check.Name == only) {
			return check.Name
		}
	}
	return ""
}
