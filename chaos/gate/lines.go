package gate

import (
	"context"
	"errors"
	"fmt"

	"safeledger/chaos/reach"
	"safeledger/internal/outdir"
	"safeledger/invariants/verdict"
)

// coverageFile is the profile of the lines that a command ran, in the format of `go tool cover`.
const coverageFile = "coverage.txt"

// SaveCoverage saves the lines that this process has run, if it was built with coverage.
func (r *Runner) SaveCoverage(ctx context.Context) error {
	profile, err := reach.OwnProfile(ctx)
	if err == nil {
		return outdir.Write(r.out, coverageFile, profile)
	}
	if !errors.Is(err, reach.ErrNoCoverage) {
		fmt.Fprintf(r.progress, "%s was not saved: %s\n", coverageFile, err)
	}
	return nil
}

// checkOwnLines judges the lines that this process has run so far.
func (r *Runner) checkOwnLines(ctx context.Context) error {
	profile, err := reach.OwnProfile(ctx)
	r.checkLines(ctx, [][]byte{profile}, err)
	return ctx.Err()
}

// checkLines adds the verdict on the lines in profiles, or else why there is none. profileErr is the
// error from getting them. A build without coverage never set out to measure lines, so it can still
// pass. A build with coverage that fails to measure them is inconclusive.
func (r *Runner) checkLines(ctx context.Context, profiles [][]byte, profileErr error) {
	const notMeasured = "reach by lines was not measured: "
	if errors.Is(profileErr, reach.ErrNoCoverage) {
		r.addNotRun(reach.CheckName, notMeasured+profileErr.Error())
		return
	}
	if r.failed.Load() {
		r.addNotRun(reach.CheckName, notMeasured+"a run has failed, and a failure cuts a search short")
		return
	}
	var checks []verdict.Check
	checkout, err := findCheckout(ctx)
	if err = errors.Join(profileErr, err); err == nil {
		checks, err = reach.Judge(checkout, profiles)
	}
	if err != nil {
		checks = []verdict.Check{{Name: reach.CheckName, Verdict: verdict.Inconclusive, Note: notMeasured + err.Error()}}
	}
	// The terminal's table lists the violations of failed checks only.
	for _, unreached := range checks[0].Violations {
		fmt.Fprintln(r.progress, unreached.Message)
	}
	r.Add(verdict.Run{Scenario: "the service's lines", Checks: checks}, nil)
}
