package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/scenarios/fault"
)

func init() {
	commands = append(commands, kong.DynamicCommand("run", "Run scenarios and judge the money.", "", &runCommand{}))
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

type runCommand struct {
	Scenarios []string `arg:"" optional:"" name:"scenario" help:"Names or files. None: all of the catalogue that suits the world."`
	World     string   `default:"sim" enum:"sim,live,docker" help:"sim, live or docker."`
	Ledger    string   `default:"memory" enum:"memory,postgres" help:"The sim world's store: memory, or postgres for the production SQL."`
	Seed      uint64   `placeholder:"N" help:"Replaces each scenario's own seed; from 1."`
	runnerFlags
}

func (*runCommand) Help() string {
	return "Examples:\n\n  ledgerlab run\n  ledgerlab run late-landing --seed 7 --ledger postgres\n  ledgerlab run my-scenario.yaml --world live"
}

func (c *runCommand) Run(ctx context.Context) error {
	jobs, err := gate.Load(c.World, c.Scenarios)
	if err != nil {
		return badInput(err)
	}
	for _, job := range jobs {
		job.Seed = cmp.Or(c.Seed, job.Seed)
	}
	env := gate.Environment{World: c.World, Postgres: c.Ledger == "postgres" && c.World == fault.Sim}
	return c.judge("Scenarios", func(runner *gate.Runner) error { return runner.Run(ctx, env, jobs) })
}
