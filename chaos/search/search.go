// Package search simulates generated scenarios by the thousand, and shrinks the first that fails.
package search

import (
	"context"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos"
	"safeledger/chaos/sim"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/scenarios/generate"
)

// Options say what to search. It ends at Runs or after For, whichever is set and comes first.
type Options struct {
	Seed          uint64
	Runs          int // over all shards
	For           time.Duration
	Shard, Shards int // this search takes every Shards-th scenario, from number Shard, counting from 1
	// Ledgers has one entry for each worker: its PostgreSQL, or nil for the in-memory ledger.
	Ledgers []*sim.Postgres
	// Sample lets a short search pass even though it did not reach everything in Required.
	Sample   bool
	Only     string // if set, failures of other invariants do not end the search
	Progress func() // called after each scenario
}

// Result is a search's totals, and its failure if it found one.
type Result struct {
	Totals  verdict.Run // its hash is the same for the same scenarios, in any order
	Runs    int
	Reach   Reach
	Failure *Failure
}

// Failure is a scenario that breaks an invariant, shrunk.
type Failure struct {
	Scenario  *scenarios.Scenario
	Invariant string
	Number    int           // of the generated scenario
	After     time.Duration // how long the search took to find it
	ledger    *sim.Postgres
}

type search struct {
	Options
	started time.Time

	mu     sync.Mutex
	next   int
	digest [32]byte // the XOR of all history hashes, which does not depend on their order
	Result
}

// Run searches on as many goroutines as there are Ledgers.
func Run(ctx context.Context, o Options) (Result, error) {
	s := &search{Options: o, started: time.Now(), next: max(o.Shard, 1), Result: Result{Reach: Reach{}}}
	s.Totals = verdict.Run{Scenario: "search", World: fault.Sim, Seed: o.Seed}
	for _, invariant := range invariants.All {
		s.Totals.Checks = append(s.Totals.Checks, verdict.Check{Name: invariant.Name, Verdict: verdict.Pass})
	}
	workers, working := errgroup.WithContext(ctx)
	for _, ledger := range o.Ledgers {
		workers.Go(func() error {
			for number, more := s.take(); more && working.Err() == nil; number, more = s.take() {
				if err := s.try(working, number, ledger); err != nil {
					return fmt.Errorf("generated scenario %d of seed %d: %w", number, o.Seed, err)
				}
			}
			return working.Err()
		})
	}
	err := workers.Wait()
	s.conclude()
	if f := s.Failure; f != nil && err == nil {
		f.Scenario, err = Shrink(ctx, f.Scenario, f.Invariant, sim.Options{Ledger: f.ledger})
	}
	return s.Result, err
}

// take hands a worker the number of the next scenario, and reports whether the search goes on.
func (s *search) take() (number int, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number = s.next
	s.next += max(s.Shards, 1)
	runsLeft := s.Options.Runs == 0 || number <= s.Options.Runs
	timeLeft := s.For == 0 || time.Since(s.started) < s.For
	return number, s.Failure == nil && runsLeft && timeLeft
}

// Scenario is the scenario with this number in the search of a seed.
func Scenario(seed uint64, number int) (*scenarios.Scenario, error) {
	const seedBits = 48
	return generate.Scenario(rand.NewPCG(seed, uint64(number)).Uint64() >> (64 - seedBits))
}

func (s *search) try(ctx context.Context, number int, ledger *sim.Postgres) error {
	scenario, err := Scenario(s.Seed, number)
	if err != nil {
		return err
	}
	var marks []string
	h, err := sim.Run(ctx, scenario, sim.Options{Ledger: ledger, Mark: func(mark string) { marks = append(marks, mark) }})
	if err != nil {
		return err
	}
	run := chaos.Judge(h, time.Now())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(number, run, h, marks)
	// Every worker finishes the scenario that it has begun, and the failure with the lowest
	// number is kept, so a search always reports the same one.
	if broken := firstBroken(run.Checks, s.Only); broken != "" && (s.Failure == nil || number < s.Failure.Number) {
		s.Failure = &Failure{Scenario: scenario, Invariant: broken, Number: number, After: time.Since(s.started), ledger: ledger}
	}
	return nil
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

func (s *search) add(number int, run verdict.Run, h *history.History, marks []string) {
	s.Result.Runs++
	s.Totals.Payments += run.Payments
	s.Totals.SimulatedSeconds += run.SimulatedSeconds
	for i := range s.Totals.Checks {
		total, check := &s.Totals.Checks[i], run.Checks[i]
		total.Examined += check.Examined
		total.Violated += check.Violated
		if check.Verdict == verdict.Fail && total.Verdict != verdict.Fail {
			total.Verdict = verdict.Fail
			total.Violations = []verdict.Violation{{Message: fmt.Sprintf("in generated scenario %d: %s", number, check.Violations[0].Message)}}
		}
	}
	hash, _ := hex.DecodeString(run.HistoryHash) // Hash writes hex
	for i, b := range hash {
		s.digest[i] ^= b
	}
	s.Reach.add(h, marks)
	if s.Progress != nil {
		s.Progress()
	}
}

// conclude completes the totals. As in a named scenario, a check that examined nothing is
// inconclusive.
func (s *search) conclude() {
	t := &s.Totals
	t.HistoryHash = hex.EncodeToString(s.digest[:])
	t.WallSeconds = time.Since(s.started).Seconds()
	reach := s.Reach.check(s.Result.Runs)
	for i := range t.Checks {
		if check := &t.Checks[i]; check.Examined == 0 && !s.Sample && s.Failure == nil {
			check.Verdict, check.Note = verdict.Inconclusive, "no scenario gave it anything to examine"
		}
	}
	if !s.Sample && s.Failure == nil {
		t.Checks = append(t.Checks, reach)
	}
	t.Verdict = verdict.Of(t.Checks)
}
