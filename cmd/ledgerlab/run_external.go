package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/alecthomas/kong"

	"safeledger/chaos"
	"safeledger/chaos/external"
	"safeledger/chaos/gate"
	"safeledger/scenarios/fault"
)

// tillKeyVariable keeps the key off the command line.
const tillKeyVariable = "LEDGERLAB_TILL_KEY"

// externalFlags say where a service is that the harness did not start.
type externalFlags struct {
	TillURL      []string      `name:"till-url" sep:"none" placeholder:"URL" help:"The base of the service's till API; repeat it for each instance. There is no default. The key is read from $$LEDGERLAB_TILL_KEY."`
	WalletListen string        `placeholder:"ADDR" help:"Where to play the wallet, such as 127.0.0.1:8090. The service must look for its wallet there."`
	Wait         time.Duration `default:"2m" help:"How long the service may take to put the money right, after the traffic and the faults."`
}

// checkExternal refuses a flag that would go unused. Above all, a run that was meant for another service must not pass against ours.
func (c *runCommand) checkExternal(line *kong.Context) error {
	for _, given := range line.Path {
		if given.Flag == nil {
			continue
		}
		switch name := given.Flag.Name; name {
		case "till-url", "wallet-listen", "wait":
			if c.World != fault.External {
				return fmt.Errorf("--%s needs --world external", name)
			}
		case "world", "seed", "seeds", "out", "settle-window":
		default:
			if c.World == fault.External {
				return fmt.Errorf("--%s cannot be used with --world external", name)
			}
		}
	}
	switch key := tillKey(); {
	case c.World != fault.External:
	case len(c.External.TillURL) == 0 || c.External.WalletListen == "":
		return errors.New("--world external needs --till-url and --wallet-listen; neither has a default")
	case key == "" || strings.ContainsFunc(key, unicode.IsControl):
		return fmt.Errorf("--world external needs the till's bearer key, on one line, in %s", tillKeyVariable)
	case len(c.Scenarios) == 0:
		return errors.New("--world external needs a scenario by name or file, such as lost-replies")
	case c.External.Wait <= 0 || c.OwnWallet.SettleWindow <= 0:
		return errors.New("--wait and --settle-window must be above zero")
	}
	return nil
}

func tillKey() string { return strings.TrimSpace(os.Getenv(tillKeyVariable)) }

func (c *runCommand) runExternal(ctx context.Context, runner *gate.Runner, jobs []gate.Job) error {
	service, err := external.Open(ctx, external.Options{
		Terms:    chaos.Terms{TillKey: tillKey(), SettleWindow: c.OwnWallet.SettleWindow, Wait: c.External.Wait},
		TillURLs: c.External.TillURL, WalletListen: c.External.WalletListen,
	})
	if err != nil {
		return badInput(err)
	}
	if c.Seeds != nil {
		jobs = gate.UnderSeeds(jobs, *c.Seeds)
	}
	return errors.Join(runner.RunExternal(ctx, service, jobs), service.Close())
}
