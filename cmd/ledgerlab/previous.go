package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"safeledger/chaos/compare"
	"safeledger/chaos/gate"
	"safeledger/scenarios/fault"
)

// previousFlag names the release that the candidate is to replace.
type previousFlag struct {
	PreviousBin previousPath `placeholder:"FILE" help:"The previous release's safeledger binary, to compare with and to upgrade from."`
}

// previousPath cannot be given as empty, or a pipeline's unset variable would turn the comparison off.
type previousPath string

func (p *previousPath) Decode(ctx *kong.DecodeContext) error {
	var path string
	if err := ctx.Scan.PopValueInto("file", &path); err != nil {
		return err
	}
	if path == "" {
		return errors.New("the file's name is empty")
	}
	*p = previousPath(kong.ExpandPath(path))
	return nil
}

func (f previousFlag) setPrevious(ctx context.Context, runner *gate.Runner) error {
	if f.PreviousBin == "" {
		return nil
	}
	return badInput(runner.SetPrevious(ctx, string(f.PreviousBin)))
}

// againstPrevious compares the two binaries on the named scenarios. With none, it compares them as the gate does, and upgrades.
func (c *runCommand) againstPrevious(ctx context.Context, runner *gate.Runner) error {
	if c.World != fault.Live || c.OwnWallet.WalletURL != "" {
		return badInput(errors.New("--previous-bin needs --world live, with the simulated wallet"))
	}
	policy, err := gate.GatePolicy("")
	if err != nil {
		return err
	}
	if c.Seeds != nil {
		if policy.Compare.Rounds = *c.Seeds; *c.Seeds < compare.MinRounds {
			return badInput(fmt.Errorf("with --previous-bin, --seeds must be at least %d", compare.MinRounds))
		}
	}
	names := c.Scenarios
	if len(names) == 0 {
		names = slices.Concat(policy.Compare.Scenarios, []string{"upgrade"})
	}
	jobs, err := gate.Load(c.World, names)
	if err != nil {
		return badInput(err)
	}
	for _, job := range jobs {
		job.Seed = cmp.Or(c.Seed, job.Seed)
	}
	if err := c.setPrevious(ctx, runner); err != nil {
		return err
	}
	return runner.Compare(ctx, jobs, policy.Compare)
}
