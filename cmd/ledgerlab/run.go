package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/scenarios/fault"
)

func init() {
	commands = append(commands, kong.DynamicCommand("run", "Run scenarios and judge the money.", "", &runCommand{}))
}

type runCommand struct {
	Scenarios []string `arg:"" optional:"" name:"scenario" help:"Names or files. None: all of the catalogue that suits the world."`
	World     string   `default:"sim" enum:"sim,live,docker,external" help:"sim, live, docker, or external for a service that is already running."`
	Ledger    string   `default:"memory" enum:"memory,postgres" help:"The sim world's store: memory, or postgres for the production SQL."`
	Seed      uint64   `placeholder:"N" help:"Replaces each scenario's own seed; from 1."`
	Seeds     *int     `placeholder:"N" help:"Run each scenario under N seeds, from its own on, on every core. A simulated failure is shrunk."`
	previousFlag
	runnerFlags
	OwnWallet ownWalletFlags `embed:"" group:"Against your own wallet, with --world live:"`
	External  externalFlags  `embed:"" group:"Against a running service, with --world external:"`
}

func (*runCommand) Help() string {
	return "Examples:\n\n  ledgerlab run\n  ledgerlab run late-landing --seed 7 --ledger postgres\n  ledgerlab run my-scenario.yaml --world live\n" +
		"  ledgerlab run my-scenario.yaml --seeds 200\n" +
		"  ledgerlab run --world live --previous-bin released/safeledger\n" +
		"  ledgerlab run --world live --wallet-url http://127.0.0.1:8090 --accounts A,B,C\n" +
		"  ledgerlab run lost-replies --world external --till-url http://127.0.0.1:8080 --wallet-listen 127.0.0.1:8090"
}

func (c *runCommand) Run(ctx context.Context, line *kong.Context) error {
	if err := cmp.Or(c.checkExternal(line), c.OwnWallet.check(c.World, line), c.checkSeeds()); err != nil {
		return badInput(err)
	}
	return c.judgeSupervised(ctx, "Scenarios", func(runner *gate.Runner) error {
		if c.PreviousBin != "" {
			return c.againstPrevious(ctx, runner)
		}
		jobs, err := gate.Load(c.World, c.Scenarios)
		if err != nil {
			return badInput(err)
		}
		for _, job := range jobs {
			job.Seed = cmp.Or(c.Seed, job.Seed)
		}
		runner.ReplayFlags = replayFlags(line)
		if c.World == fault.External {
			return c.runExternal(ctx, runner, jobs)
		}
		if c.OwnWallet.WalletURL != "" {
			return c.OwnWallet.run(ctx, runner, c.Out, jobs, len(c.Scenarios) > 0)
		}
		env := gate.Environment{World: c.World, Postgres: c.Ledger == "postgres" && c.World == fault.Sim}
		if c.Seeds != nil {
			return runner.Sweep(ctx, env, jobs, *c.Seeds)
		}
		return runner.Run(ctx, env, jobs)
	})
}

// maxSeeds bounds the verdicts that a sweep holds in memory.
const maxSeeds = 100_000

func (c *runCommand) checkSeeds() error {
	switch {
	case c.Seeds == nil:
	case *c.Seeds < 1 || *c.Seeds > maxSeeds:
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", maxSeeds, *c.Seeds)
	case c.OwnWallet.WalletURL != "" || c.PreviousBin != "":
		return errors.New("--seeds cannot be used with --wallet-url or --previous-bin; choose one seed with --seed")
	}
	return nil
}

// secretFlag matches the flags whose values may hold a key or a password.
var secretFlag = regexp.MustCompile(`^(wallet-url|wallet-token-url|wallet-token-param|header)$|secret$`)

// replayFlags repeats the given flags about another team's wallet or service. It leaves a secret to a variable.
func replayFlags(line *kong.Context) (words []string) {
	seen := map[string]bool{}
	for _, given := range line.Path {
		flag := given.Flag
		if flag == nil || flag.Group == nil || seen[flag.Name] {
			continue
		}
		seen[flag.Name] = true
		values, isList := flag.Target.Interface().([]string)
		if !isList {
			values = []string{fmt.Sprint(flag.Target)}
		} else if flag.Tag.Sep == ',' {
			values = []string{strings.Join(values, ",")}
		}
		if secretFlag.MatchString(flag.Name) {
			words = append(words, "--"+flag.Name, `"$`+strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))+`"`)
			continue
		}
		for _, value := range values {
			words = append(words, "--"+flag.Name, gate.ShellWord(value))
		}
	}
	return words
}
