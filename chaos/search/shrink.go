package search

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/sim"
	"safeledger/scenarios"
)

const (
	// maxShrinks bounds the simulations that one shrink may run.
	maxShrinks = 5000
	// reseeds is how many seeds a smaller scenario may try. Taking anything out
	// shifts every later call, so a race may show only under another seed.
	reseeds = 8
	// manyMovements is more than a generated scenario has. Beyond it, the traffic is cut down before its sales are listed.
	manyMovements = 10_000
)

// Shrink simplifies s for as long as the same check fails.
func Shrink(ctx context.Context, s *scenarios.Scenario, check string, o sim.Options) (*scenarios.Scenario, error) {
	return ShrinkWhile(ctx, s, func(candidate *scenarios.Scenario) (bool, error) {
		run, _, err := simulate(ctx, candidate, o)
		if errors.Is(err, sim.ErrStuck) {
			return false, err
		}
		return err == nil && firstBroken(run.Checks, check) != "", nil
	})
}

// ShrinkWhile simplifies s for as long as it still fails. It edits the scenario itself and not rapid's
// draws, so every step is one that a reader would take, and the result does not depend on the
// generator's version. An error from stillFails ends the shrinking with the smallest scenario so far,
// because that is a failure all the same.
func ShrinkWhile(ctx context.Context, s *scenarios.Scenario, stillFails func(*scenarios.Scenario) (bool, error)) (*scenarios.Scenario, error) {
	budget := maxShrinks
	fails := func(candidate *scenarios.Scenario) bool {
		for try := 0; try < reseeds && budget > 0 && ctx.Err() == nil; try++ {
			budget--
			if failed, err := stillFails(candidate); err != nil {
				budget = 0
			} else if failed {
				return true
			}
			candidate.Seed = uint64(try + 1)
		}
		return false
	}
	// After a success the list is made afresh, and the loop goes on at the same index.
	for progress := true; progress && ctx.Err() == nil; {
		progress = false
		for at, edits := 0, simplifications(s); at < len(edits); at++ {
			candidate := s.Clone()
			edits[at](candidate)
			if candidate.Complete() == nil && !bytes.Equal(candidate.YAML(), s.YAML()) && fails(candidate) {
				s = candidate
				edits = simplifications(s)
				progress = true
				at--
			}
		}
	}
	return s, ctx.Err()
}

type edit = func(*scenarios.Scenario)

// simplifications lists the edits to try, starting with those that remove most. No edit makes a
// scenario larger, so shrinking ends.
func simplifications(s *scenarios.Scenario) []edit {
	var edits []edit
	add := func(more ...edit) { edits = append(edits, more...) }
	if s.Movements() > manyMovements {
		add(halveDuration, halveRate)
	}
	add(chaos.ListSales)
	for size := len(s.Sales) / 2; size > 0; size /= 2 {
		for from := 0; from < len(s.Sales); from += size {
			add(func(s *scenarios.Scenario) { dropSales(s, from, min(from+size, len(s.Sales))) })
		}
	}
	for i := range s.Faults {
		add(func(s *scenarios.Scenario) { s.Faults = slices.Delete(s.Faults, i, i+1) })
	}
	for i := range s.With {
		add(func(s *scenarios.Scenario) { s.With = slices.Delete(s.With, i, i+1) })
	}
	add(func(s *scenarios.Scenario) { s.Legacy = scenarios.Legacy{} },
		func(s *scenarios.Scenario) { s.Expect.DeadlineSLI = 0 },
		func(s *scenarios.Scenario) { s.Expect.Approved = 0 },
		func(s *scenarios.Scenario) { s.Expect.P99 = 0 },
		func(s *scenarios.Scenario) { s.Switches = nil },
		func(s *scenarios.Scenario) { s.Wallet.Disconnect = "" },
		func(s *scenarios.Scenario) { s.Accounts = scenarios.Accounts{} },
		func(s *scenarios.Scenario) { s.Traffic.Amount = scenarios.Range{} },
		func(s *scenarios.Scenario) { s.OtherCurrencies = nil },
		func(s *scenarios.Scenario) { s.Tills.Quirks = false },
		func(s *scenarios.Scenario) { s.Tills.Retry = scenarios.Retry{} },
		dropScopes, dropInstance, trimDuration)
	for _, name := range slices.Sorted(maps.Keys(s.Switches)) {
		add(func(s *scenarios.Scenario) { delete(s.Switches, name) })
	}
	for _, name := range slices.Sorted(maps.Keys(s.Service)) {
		add(func(s *scenarios.Scenario) { delete(s.Service, name) })
	}
	for i := range s.Sales {
		add(func(s *scenarios.Scenario) { s.Sales[i].Reverse = 0 },
			func(s *scenarios.Scenario) { s.Sales[i].Double = false },
			func(s *scenarios.Scenario) { s.Sales[i].Deadline = 0 },
			func(s *scenarios.Scenario) { s.Sales[i].Currency, s.Sales[i].UnknownAccount = "", false },
			func(s *scenarios.Scenario) { s.Sales[i].Account = 1 },
			func(s *scenarios.Scenario) { s.Sales[i].Instance = 1 },
			func(s *scenarios.Scenario) { s.Sales[i].At = s.Sales[i].At.Truncate(time.Second) })
	}
	for i := range s.Faults {
		add(func(s *scenarios.Scenario) { s.Faults[i].Share = 0 },
			func(s *scenarios.Scenario) { s.Faults[i].ShareRamp = scenarios.ShareRamp{} },
			func(s *scenarios.Scenario) { s.Faults[i].RateRamp = scenarios.RateRamp{} },
			func(s *scenarios.Scenario) { s.Faults[i].Delays = scenarios.Delays{} },
			func(s *scenarios.Scenario) { s.Faults[i].Forever = false },
			func(s *scenarios.Scenario) { s.Faults[i].At = s.Faults[i].At.Truncate(time.Second) },
			func(s *scenarios.Scenario) { s.Faults[i].For = s.Faults[i].For.Round(time.Second) },
			func(s *scenarios.Scenario) { s.Faults[i].Delay = s.Faults[i].Delay.Round(time.Second) })
	}
	return edits
}

// dropSales removes sales, with the faults that name them.
func dropSales(s *scenarios.Scenario, from, to int) {
	s.Sales = slices.Delete(s.Sales, from, to)
	s.Faults = slices.DeleteFunc(s.Faults, func(f scenarios.Fault) bool { return f.On != nil && f.On.Sale > from && f.On.Sale <= to })
	for _, f := range s.Faults {
		if f.On != nil && f.On.Sale > to {
			f.On.Sale -= to - from
		}
	}
}

func dropScopes(s *scenarios.Scenario) {
	s.Tills.Scopes = 1
	for i := range s.Sales {
		s.Sales[i].Scope = 1
	}
}

func dropInstance(s *scenarios.Scenario) {
	s.Instances = max(1, s.Instances-1)
	for i := range s.Sales {
		s.Sales[i].Instance = min(s.Sales[i].Instance, s.Instances)
	}
	for i := range s.Faults {
		s.Faults[i].Instance = min(s.Faults[i].Instance, s.Instances)
	}
}

// trimDuration ends the traffic at the first whole second after the last sale or fault.
func trimDuration(s *scenarios.Scenario) {
	var last time.Duration
	for _, sale := range s.Sales {
		last = max(last, sale.At)
	}
	for _, f := range s.Faults {
		last = max(last, f.At)
	}
	s.Duration = min(s.Duration, last.Truncate(time.Second)+time.Second)
}

// halveDuration keeps the first half of a scenario, with the faults that start in it.
func halveDuration(s *scenarios.Scenario) {
	s.Duration /= 2
	s.Faults = slices.DeleteFunc(s.Faults, func(f scenarios.Fault) bool { return f.At >= s.Duration })
}

func halveRate(s *scenarios.Scenario) {
	s.Traffic.Rate /= 2
	s.Traffic.RateRamp.From /= 2
	s.Traffic.RateRamp.To /= 2
}
