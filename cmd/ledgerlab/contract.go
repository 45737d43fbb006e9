package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/invariants/contract"
	"safeledger/invariants/verdict"
	"safeledger/reports/run"
)

func init() {
	commands = append(commands,
		kong.DynamicCommand("contract", "Check a wallet against all that the service assumes of it.", "", &contractCommand{}),
		kong.Vars{
			"contractSettleWindow": contract.DefaultSettleWindow.String(), "contractExpiryGrace": contract.DefaultExpiryGrace.String(),
			"contractHoldTTL": contract.DefaultHoldTTL.String(), "contractCallTimeout": contract.DefaultCallTimeout.String(),
			"contractBudget": strconv.Itoa(contract.DefaultBudget), "contractRate": strconv.Itoa(contract.DefaultRate),
			"contractRounds": strconv.Itoa(contract.DefaultRounds),
		})
}

type contractCommand struct {
	WalletURL string   `name:"wallet-url" required:"" placeholder:"URL" help:"The wallet's base URL. Use a sandbox."`
	Accounts  []string `required:"" placeholder:"NO" help:"Funded test accounts that nobody else is using. No unnamed account is touched."`
	Currency  string   `placeholder:"CODE" help:"Refuse accounts that hold another currency."`
	Out       string   `default:"out/contract" help:"Directory for the report and the restore file."`
	Only      []string `placeholder:"NAME" help:"Checks to run, such as H1,V2,WIRE (default: all)."`

	SettleWindow time.Duration `default:"${contractSettleWindow}" help:"How late a request may take effect (A4). Use the service's setting."`
	HoldTTL      time.Duration `name:"hold-ttl" default:"${contractHoldTTL}" help:"The life to ask for a hold. Use the service's setting."`
	CallTimeout  time.Duration `name:"wallet-decision-call" default:"${contractCallTimeout}" help:"How long a debit or hold may usually take. Use the service's setting."`
	ExpiryGrace  time.Duration `default:"${contractExpiryGrace}" help:"How long after its TTL a hold may still be HELD."`
	Age          time.Duration `placeholder:"DURATION" help:"How long to leave debits, holds and refusals alone before checking them again (default: twice the settle window, and 3s)."`
	Budget       int64         `default:"${contractBudget}" help:"The most minor units to have available on an account. The checks credit an account up to this and spend it all, before they put it back."`
	Rate         float64       `default:"${contractRate}" help:"Requests a second, at most."`
	Rounds       int           `default:"${contractRounds}" help:"How often to run each race, and how many cases to generate of each kind."`
	Seed         *uint64       `placeholder:"N" help:"Decides the generated cases (default: a new one)."`

	BlockedAccount       string `placeholder:"NO" help:"An account that is blocked."`
	UnknownAccount       string `placeholder:"NO" help:"An account number that the wallet does not have."`
	OtherCurrencyAccount string `placeholder:"NO" help:"One more funded test account, in another currency."`
	blockFlag
	walletAccess
}

func (*contractCommand) Help() string {
	return `It moves money on the named accounts, and puts it back at the end, also after a failure or Ctrl-C.
If it cannot, it leaves a file from which "ledgerlab restore" finishes the job.

Example:

  export LEDGERLAB_WALLET_HEADER="Authorization: Bearer $TOKEN"
  ledgerlab contract --wallet-url http://127.0.0.1:8090 --accounts A,B,C --currency EUR`
}

func (c *contractCommand) Run(ctx context.Context) error {
	report, err := run.New(c.Out, "Wallet contract")
	if err != nil {
		return badInput(err)
	}
	options, err := c.options(ctx)
	if err != nil {
		return badInput(err)
	}
	warnOfUnfinishedRestores(c.Out)
	var bar *gate.Progress // the number of cases is known only once the wallet has been reached
	options.Progress = func(_, total int) {
		if bar == nil {
			bar = gate.NewProgress(os.Stderr, "cases", total)
		}
		bar.Step()
	}
	start := time.Now()
	checks, checkErr := contract.Check(ctx, options)
	if bar != nil {
		bar.Close()
	}
	if errors.Is(checkErr, contract.ErrSetup) {
		return badInput(checkErr)
	}
	run := verdict.Run{
		Scenario: "contract", World: "wallet", Seed: options.Seed, Checks: checks,
		Verdict: verdict.Of(checks), WallSeconds: time.Since(start).Seconds(),
	}
	if checkErr != nil {
		run.Verdict = run.Verdict.And(verdict.Inconclusive)
		defer fmt.Fprintln(os.Stderr, "ledgerlab:", checkErr) // last, since it may name money that is still owed
	}
	for _, check := range checks {
		for _, v := range check.Violations {
			fmt.Printf("%s\n\n", strings.TrimSpace(check.Name+": "+v.Message+"\n"+v.Evidence))
		}
	}
	report.Add(run, nil)
	overall, err := report.Finish(os.Stdout)
	if err != nil {
		return err
	}
	return conclude(overall)
}

func (c *contractCommand) options(ctx context.Context) (contract.Options, error) {
	if min(c.SettleWindow, c.HoldTTL, c.CallTimeout, c.ExpiryGrace) <= 0 || c.Budget <= 0 || c.Rate <= 0 || c.Rounds <= 0 {
		return contract.Options{}, errors.New("--settle-window, --hold-ttl, --wallet-decision-call, --expiry-grace, --budget, --rate and --rounds must be above zero")
	}
	at, transport, err := c.open(ctx, c.WalletURL)
	o := contract.Options{
		URL: at.URL.String(), Header: at.Header, Transport: transport, RestoreDir: c.Out,
		Accounts: c.Accounts, Currency: c.Currency, Only: c.Only, Budget: c.Budget, Rate: c.Rate, Rounds: c.Rounds, Seed: rand.Uint64N(1_000_000),
		SettleWindow: c.SettleWindow, HoldTTL: c.HoldTTL, CallTimeout: c.CallTimeout, ExpiryGrace: c.ExpiryGrace, Age: c.Age,
		BlockedAccount: c.BlockedAccount, UnknownAccount: c.UnknownAccount, OtherCurrencyAccount: c.OtherCurrencyAccount, SetBlocked: c.setBlocked(),
	}
	if c.Seed != nil {
		o.Seed = *c.Seed
	}
	return o, err
}
