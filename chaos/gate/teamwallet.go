package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"safeledger/chaos/teamwallet"
	"safeledger/invariants"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// Unfit returns every reason that check gives against the jobs, or nil.
func Unfit(jobs []Job, check func(*scenarios.Scenario) error) (err error) {
	for _, job := range jobs {
		if why := check(job.Scenario); why != nil {
			err = errors.Join(err, fmt.Errorf("%s cannot run against this wallet: %w", job.Name, why))
		}
	}
	return err
}

// RunAgainst runs and judges jobs against a team's own wallet, one at a time, since they share its
// accounts. It skips by name those that do not fit the wallet. It risks no more money once the wallet
// has broken its word, or its accounts could not be restored.
func (r *Runner) RunAgainst(ctx context.Context, wallet *teamwallet.Wallet, jobs []Job) error {
	var fitting []Job
	var skipped []verdict.Check
	skip := func(job Job, why string) {
		skipped = append(skipped, verdict.Check{Name: job.Name, Verdict: verdict.Inconclusive, Note: "skipped: " + why})
	}
	for _, job := range jobs {
		if job.Argument == job.Name { // The catalogue's figures are for the simulated wallet's speed and funds.
			job.Expect.Approved, job.Expect.P99 = 0, 0
		}
		if why := wallet.Fits(job.Scenario); why != nil {
			skip(job, why.Error())
		} else {
			fitting = append(fitting, job)
		}
	}
	if len(fitting) == 0 {
		r.addUnfinished("scenarios", "none of them fits the wallet")
	}
	bar := NewProgress(r.progress, "live scenarios", len(fitting))
	defer bar.Close()
	var stopped string
	for _, job := range fitting {
		if stopped != "" {
			skip(job, stopped)
			continue
		}
		run, _, err := r.runJob(ctx, Environment{World: fault.Live, Wallet: wallet}, job, nil)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil: // The verdicts so far are kept.
			r.addUnfinished(job.Name, err.Error())
			stopped = job.Name + " could not be finished"
		case slices.ContainsFunc(run.Checks, isBrokenWord):
			stopped = "the wallet broke its word in " + job.Name
		}
		if err := wallet.Unrestored(); err != nil {
			r.addUnfinished("restoring", err.Error())
			stopped = "the accounts could not be restored after " + job.Name
		}
		bar.Step()
	}
	if len(skipped) > 0 { // Like any check that is left out, they do not change the command's verdict.
		r.Add(verdict.Run{Scenario: "scenarios (left out)", Verdict: verdict.Pass, Checks: skipped}, nil)
	}
	return nil
}

func isBrokenWord(c verdict.Check) bool {
	return c.Name == invariants.WalletKeepsItsWord && c.Verdict == verdict.Fail
}

// addUnfinished says in the report what could not be done, and makes the command inconclusive.
func (r *Runner) addUnfinished(name, why string) {
	r.Add(verdict.Run{Scenario: name, Checks: []verdict.Check{{Name: "finished", Verdict: verdict.Inconclusive, Note: why}}}, nil)
}
