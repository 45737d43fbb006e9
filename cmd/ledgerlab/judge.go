package main

import (
	"context"
	"errors"
	"os"

	"github.com/alecthomas/kong"

	"safeledger/chaos/crash"
	"safeledger/chaos/gate"
)

func init() {
	commands = append(commands, kong.DynamicCommand(crash.ReplayCommand, "", "", &replayCommand{}, `hidden:""`))
}

// runnerFlags are those of every command that runs the service.
type runnerFlags struct {
	Out string `default:"out" placeholder:"DIR" help:"Where the report goes (default: out)."`
	gate.Parts
}

// judge gives work a runner to fill a report with, and then prints the verdict.
func (f runnerFlags) judge(title string, work func(*gate.Runner) error) error {
	runner, err := gate.New(f.Out, title, f.Parts, os.Stderr)
	if err != nil {
		return badInput(err)
	}
	if err := errors.Join(work(runner), runner.Close()); err != nil {
		return err
	}
	v, err := runner.Finish(os.Stdout)
	if err != nil {
		return err
	}
	return conclude(v)
}

// judgeSupervised is judge in a child copy of this process. If the child crashes, this process writes
// the report. Both processes run whatever comes before the call, so only work may read the user's
// files: a pipe can be read only once.
func (f runnerFlags) judgeSupervised(ctx context.Context, title string, work func(*gate.Runner) error) error {
	supervisor, err := crash.FindSupervisor()
	if err != nil {
		return err
	}
	if supervisor != nil {
		return f.judge(title, func(runner *gate.Runner) error {
			runner.Supervisor = supervisor
			if err := work(runner); err != nil {
				return err
			}
			return runner.SaveCoverage(ctx)
		})
	}
	outcome, err := crash.Supervise(ctx)
	if err != nil {
		return err
	}
	if !outcome.Crashed() {
		return childExitError(outcome.ExitCode)
	}
	return f.judge(title, func(runner *gate.Runner) error { return runner.ReportCrash(ctx, outcome) })
}

// replayCommand is what a supervisor runs to find out whether a scenario crashes.
type replayCommand struct{}

func (*replayCommand) Run(ctx context.Context) error {
	return crash.ServeReplays(ctx, os.Stdin, os.Stdout)
}
