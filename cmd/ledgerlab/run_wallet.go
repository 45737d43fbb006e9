package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/chaos/teamwallet"
	"safeledger/invariants/contract"
	"safeledger/scenarios/fault"
)

// ownWalletFlags put a team's own wallet in place of the live world's simulated one.
type ownWalletFlags struct {
	WalletURL    string        `name:"wallet-url" placeholder:"URL" help:"The wallet's base URL. Use a sandbox. There is no default."`
	Accounts     []string      `placeholder:"NO" help:"Funded test accounts that nobody else is using. No other is touched."`
	Currency     string        `placeholder:"CODE" help:"Refuse accounts that hold another currency."`
	Budget       int64         `default:"${contractBudget}" help:"Refuse an account with more minor units available than this, since a scenario may spend them all before they are given back."`
	Rate         float64       `default:"${contractRate}" help:"Requests a second, at most."`
	SettleWindow time.Duration `default:"${contractSettleWindow}" help:"How late the wallet may act on a request. Its books are read this long after one that it left in doubt. With --world external, the service answers for nothing that lands later."`
	walletAccess
}

// check refuses a flag that would go unused. Above all, a run that was meant for a team's wallet must not pass against the simulated one.
func (f *ownWalletFlags) check(world string, line *kong.Context) error {
	if world == fault.External { // That world has refused all but its own flags.
		return nil
	}
	if f.WalletURL == "" {
		for _, given := range line.Path {
			if given.Flag != nil && given.Flag.Group != nil {
				return fmt.Errorf("--%s is given, but no wallet is named with --wallet-url", given.Flag.Name)
			}
		}
		return nil
	}
	switch {
	case world != fault.Live:
		return errors.New("--wallet-url needs --world live")
	case len(f.Accounts) == 0:
		return errors.New("--wallet-url needs --accounts: funded test accounts that nobody else is using")
	case f.Budget <= 0 || !(f.Rate > 0) || f.SettleWindow <= 0:
		return errors.New("--budget, --rate and --settle-window must be above zero")
	}
	return nil
}

// run runs the jobs against the wallet. If the user has named them, one that does not fit is an error.
func (f *ownWalletFlags) run(ctx context.Context, runner *gate.Runner, out string, jobs []gate.Job, named bool) error {
	if err := gate.Unfit(jobs, teamwallet.Possible); named && err != nil {
		return badInput(err)
	}
	at, transport, err := f.open(ctx, f.WalletURL)
	if err != nil {
		return err
	}
	warnOfUnfinishedRestores(out)
	wallet, err := teamwallet.Open(ctx, contract.Options{
		URL: at.URL.String(), Header: at.Header, Transport: transport, RestoreDir: out,
		Accounts: f.Accounts, Currency: f.Currency, Budget: f.Budget, Rate: f.Rate, SettleWindow: f.SettleWindow,
	})
	// An interrupted command prints no report and no error, so what is still owed is said here.
	defer func() {
		if err := wallet.Unrestored(); err != nil {
			fmt.Fprintln(os.Stderr, "ledgerlab:", err)
		}
	}()
	if err != nil {
		return badInput(err)
	}
	if err := gate.Unfit(jobs, wallet.Fits); named && err != nil {
		return badInput(err)
	}
	return runner.RunAgainst(ctx, wallet, jobs)
}
