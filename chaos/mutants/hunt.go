package mutants

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"safeledger/invariants/verdict"
	report "safeledger/reports/run"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// searchTimeout is how long a search has to find a planted bug.
const searchTimeout = time.Minute

// Build builds programs with the bug in, into dir. Each is named by its package's path, such as ./cmd/ledgerlab.
func (m Mutant) Build(ctx context.Context, checkout, dir string, programs ...string) error {
	overlay, err := m.Overlay(checkout, dir)
	if err != nil {
		return err
	}
	args := append([]string{"build", "-overlay", overlay, "-ldflags", "-s -w", "-o", dir}, programs...)
	build := exec.CommandContext(ctx, "go", args...)
	build.Dir, build.Env = checkout, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("the patch does not build: %w\n%s", err, output)
	}
	return nil
}

// Catch is how a planted bug was caught.
type Catch struct {
	Seconds          float64
	Payments, Faults int // of the shrunk scenario; 0 if a named one caught it
}

// hunt builds ledgerlab with the bug in and runs it, with its report in out.
// It returns an error if the bug survives.
func (m Mutant) hunt(ctx context.Context, checkout, out string) (Catch, error) {
	dir, err := os.MkdirTemp("", "ledgerlab-mutant-")
	if err != nil {
		return Catch{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	programs := []string{"./cmd/ledgerlab"}
	args := []string{"search", "--sample", "--only", m.Breaks, "--for", searchTimeout.String()}
	if m.Hunt.Scenario != "" {
		world := cmp.Or(m.Hunt.World, fault.Sim)
		args = []string{"run", m.Hunt.Scenario, "--world", world}
		if world != fault.Sim {
			programs = append(programs, "./cmd/safeledger", "./cmd/walletsim")
		}
	}
	if err := errors.Join(report.Clear(out), m.Build(ctx, checkout, dir, programs...)); err != nil {
		return Catch{}, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "ledgerlab"), append(args, "--ledger", cmp.Or(m.Hunt.Ledger, "memory"), "--out", out)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it cleans up
	output, err := cmd.CombinedOutput()
	const exitPass, exitViolation, exitInconclusive = 0, 1, 3
	if code := cmd.ProcessState.ExitCode(); code != exitPass && code != exitViolation && code != exitInconclusive {
		return Catch{}, fmt.Errorf("ledgerlab gave no verdict: %w\n%s", err, output)
	}
	return m.readCatch(out)
}

func (m Mutant) readCatch(out string) (Catch, error) {
	var result struct{ Runs []verdict.Run }
	text, err := os.ReadFile(filepath.Join(out, "result.json"))
	if err = errors.Join(err, json.Unmarshal(text, &result)); err != nil {
		return Catch{}, err
	}
	// The run to look at is the named scenario or, in a search, the totals, which have no history.
	searched := m.Hunt.Scenario == ""
	at := slices.IndexFunc(result.Runs, func(run verdict.Run) bool {
		isTotals := run.History == ""
		return isTotals == searched &&
			slices.ContainsFunc(run.Checks, func(c verdict.Check) bool { return c.Name == m.Breaks && c.Verdict == verdict.Fail })
	})
	if at < 0 {
		return Catch{}, fmt.Errorf("it survived: %s did not fail", m.Breaks)
	}
	catch := Catch{Seconds: result.Runs[at].WallSeconds}
	for _, run := range result.Runs {
		if run.History != "" && searched { // This is the replay of the shrunk scenario.
			catch.Payments = run.Payments
		}
	}
	failures, _ := os.ReadDir(filepath.Join(out, "failures")) // only a search makes it
	for _, file := range failures {
		// The folder may also hold the files of earlier hunts.
		if !slices.ContainsFunc(result.Runs, func(run verdict.Run) bool { return strings.Contains(run.Replay, file.Name()) }) {
			continue
		}
		shrunk, err := scenarios.Load(filepath.Join(out, "failures", file.Name()))
		if err != nil {
			return catch, err
		}
		catch.Faults = len(shrunk.Faults)
	}
	return catch, nil
}

// HuntAll hunts each bug in turn, with a report for each under out, and
// returns a check for each and one on the size of the shrunk cases.
func HuntAll(ctx context.Context, checkout, out string, mutants []Mutant, progress func()) (verdict.Run, error) {
	started := time.Now()
	run := verdict.Run{Scenario: "planted bugs", World: "overlay"}
	var sizes []int
	for _, m := range mutants {
		catch, err := m.hunt(ctx, checkout, filepath.Join(out, m.Name))
		if ctx.Err() != nil {
			return run, ctx.Err()
		}
		check := verdict.Check{Name: m.Name, Verdict: verdict.Pass, Examined: 1, Note: fmt.Sprintf("%s in %.1f s", m.Breaks, catch.Seconds)}
		switch {
		case err != nil:
			check.Verdict, check.Note, check.Violated = verdict.Fail, "", 1
			check.Violations = []verdict.Violation{{Message: err.Error()}}
		case m.Hunt.Scenario != "":
			check.Note += " of the scenario " + m.Hunt.Scenario
		default:
			check.Note += fmt.Sprintf(" of search; shrunk to payments: %d, faults: %d", catch.Payments, catch.Faults)
			sizes = append(sizes, catch.Payments)
		}
		run.Checks = append(run.Checks, check)
		progress()
	}
	if len(sizes) > 0 {
		run.Checks = append(run.Checks, judgeShrinking(sizes))
	}
	run.Verdict = verdict.Of(run.Checks)
	run.WallSeconds = time.Since(started).Seconds()
	return run, nil
}

// readableSize is the most payments that a shrunk case may have at the median. The search draws up to 16.
const readableSize = 3

// judgeShrinking checks the numbers of payments that the shrinker has left in its cases.
func judgeShrinking(sizes []int) verdict.Check {
	slices.Sort(sizes)
	median := sizes[len(sizes)/2]
	check := verdict.Check{
		Name: "shrinking", Verdict: verdict.Pass, Examined: len(sizes),
		Note: fmt.Sprintf("payments in a shrunk case: median %d, most %d", median, slices.Max(sizes)),
	}
	const fewestForAMedian = 5
	if median > readableSize && len(sizes) >= fewestForAMedian {
		check.Verdict, check.Violated = verdict.Fail, 1
		check.Violations = []verdict.Violation{{Message: fmt.Sprintf("the median case has over %d payments, so the shrinker has weakened", readableSize)}}
	}
	return check
}
