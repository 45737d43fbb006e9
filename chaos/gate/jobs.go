package gate

import (
	"errors"
	"fmt"

	"safeledger/invariants"
	"safeledger/scenarios"
)

// Job is a scenario, and how a command line names it.
type Job struct {
	*scenarios.Scenario
	Argument string
	Changed  bool // The scenario is no longer what Argument names, as when a policy has set its objectives.
}

// Load reads scenarios by name or path, and returns every reason why one
// cannot run in world. With no names it takes all of the catalogue that can.
func Load(world string, names []string) ([]Job, error) {
	if len(names) == 0 {
		return embedded(world, scenarios.Catalogue)
	}
	var jobs []Job
	var errs []error
	for _, name := range names {
		s, err := scenarios.Load(name)
		if err == nil {
			err = errors.Join(s.RunsIn(world), knownChecks(name, s))
		}
		jobs = append(jobs, Job{Scenario: s, Argument: name})
		errs = append(errs, err)
	}
	return jobs, errors.Join(errs...)
}

func embedded(world string, list func() ([]*scenarios.Scenario, error)) ([]Job, error) {
	all, err := list()
	var jobs []Job
	for _, s := range all {
		if s.RunsIn(world) == nil {
			jobs = append(jobs, Job{Scenario: s, Argument: s.Name})
		}
	}
	return jobs, err
}

// knownChecks refuses an expect.exercises that names no invariant. A misspelt name would otherwise
// pass unnoticed.
func knownChecks(file string, s *scenarios.Scenario) error {
	for _, name := range s.Expect.Exercises {
		if err := invariants.Known(name); err != nil {
			return fmt.Errorf("%s: expect.exercises: %w", file, err)
		}
	}
	return nil
}
