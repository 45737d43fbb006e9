package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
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
		kong.DynamicCommand("contract", "Check a wallet against contracts H1-H5, V1-V6 and A4.", "", &contractCommand{}),
		kong.Vars{
			"contractSettleWindow": contract.DefaultSettleWindow.String(), "contractExpiryGrace": contract.DefaultExpiryGrace.String(),
			"contractBudget": strconv.Itoa(contract.DefaultBudget), "contractRate": strconv.Itoa(contract.DefaultRate),
			"contractRounds": strconv.Itoa(contract.DefaultRounds),
		})
}

type contractCommand struct {
	WalletURL string   `name:"wallet-url" required:"" placeholder:"URL" help:"The wallet's base URL. Use a sandbox."`
	Accounts  []string `required:"" placeholder:"NO" help:"Funded test accounts that nobody else is using. No other is touched."`
	Currency  string   `placeholder:"CODE" help:"Refuse accounts that hold another currency."`
	Out       string   `default:"out/contract" help:"Directory for the report."`
	Only      []string `placeholder:"NAME" help:"Contracts to check, such as H1,V2 (default: all)."`

	Header []string `sep:"none" env:"LEDGERLAB_WALLET_HEADER" placeholder:"'NAME: VALUE'" help:"Send this header with every request; never shown. Repeatable, or one a line."`
	CAFile string   `name:"ca-file" placeholder:"FILE" help:"Trust these PEM certificates instead of the system's."`

	SettleWindow time.Duration `default:"${contractSettleWindow}" help:"How late a request may take effect (A4)."`
	ExpiryGrace  time.Duration `default:"${contractExpiryGrace}" help:"How long after its TTL a hold may still be HELD."`
	Budget       int64         `default:"${contractBudget}" help:"Refuse an account with more minor units available than this, since the checks spend them all before giving them back."`
	Rate         float64       `default:"${contractRate}" help:"Requests a second, at most."`
	Rounds       int           `default:"${contractRounds}" help:"How often to run each race, and how many cases to generate of each kind."`
	Seed         *uint64       `placeholder:"N" help:"Decides the generated cases (default: a new one)."`
}

func (*contractCommand) Help() string {
	return `It moves money on the named accounts, and puts it back at the end, also after a failure or Ctrl-C.

Example:

  export LEDGERLAB_WALLET_HEADER="Authorization: Bearer $TOKEN"
  ledgerlab contract --wallet-url http://127.0.0.1:8090 --accounts A,B,C --currency EUR`
}

func (c *contractCommand) Run(ctx context.Context) error {
	report, err := run.New(c.Out, "Wallet contract")
	if err != nil {
		return badInput(err)
	}
	options, err := c.options()
	if err != nil {
		return badInput(err)
	}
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
			fmt.Printf("%s: %s\n%s\n\n", check.Name, v.Message, v.Evidence)
		}
	}
	report.Add(run, nil)
	overall, err := report.Finish(os.Stdout)
	if err != nil {
		return err
	}
	return conclude(overall)
}

var headerLine = regexp.MustCompile(`^([\w.-]+):[ \t]*([[:graph:]][[:print:]]*)$`)

func (c *contractCommand) options() (contract.Options, error) {
	o := contract.Options{
		URL: c.WalletURL, Accounts: c.Accounts, Currency: c.Currency, Only: c.Only, SettleWindow: c.SettleWindow,
		ExpiryGrace: c.ExpiryGrace, Budget: c.Budget, Rate: c.Rate, Rounds: c.Rounds, Seed: rand.Uint64N(1_000_000), Header: http.Header{},
	}
	if c.SettleWindow <= 0 || c.ExpiryGrace <= 0 || c.Budget <= 0 || c.Rate <= 0 || c.Rounds <= 0 {
		return o, errors.New("--settle-window, --expiry-grace, --budget, --rate and --rounds must be above zero")
	}
	if c.Seed != nil {
		o.Seed = *c.Seed
	}
	for line := range strings.Lines(strings.Join(c.Header, "\n")) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		parts := headerLine.FindStringSubmatch(line)
		if parts == nil {
			return o, errors.New("--header and LEDGERLAB_WALLET_HEADER must read 'Name: value', such as 'Authorization: Bearer TOKEN'")
		}
		o.Header.Add(parts[1], parts[2])
	}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return o, fmt.Errorf("--ca-file: %w", err)
		}
		o.RootCAs = x509.NewCertPool()
		if !o.RootCAs.AppendCertsFromPEM(pem) {
			return o, fmt.Errorf("--ca-file: %s holds no PEM certificate", c.CAFile)
		}
	}
	return o, nil
}
