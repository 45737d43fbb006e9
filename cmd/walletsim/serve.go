package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"safeledger/walletsim"
)

// serveCommand is `walletsim serve`. A pointer field is nil if its flag was not given, and the
// value from the configuration file then stays.
type serveCommand struct {
	Listen        string `default:"127.0.0.1:8090" help:"Address of the wallet API. Port 0 picks a free one."`
	ControlListen string `placeholder:"ADDR" help:"Address for /healthz and the harness's control calls. It has no authentication."`
	Config        string `placeholder:"FILE" help:"YAML file of settings. Flags override it."`

	Seed       *uint64        `placeholder:"N" help:"Decides faults and legacy debits."`
	Account    []string       `placeholder:"NO:BALANCE[:CURRENCY]" help:"Accounts, in minor units of EUR unless told (default: A, B and C with 50000 each)."`
	Blocked    []string       `placeholder:"NO" help:"Accounts to block."`
	LegacyRate *float64       `placeholder:"N" help:"Legacy debits a second, over all accounts."`
	TopUpRate  *float64       `placeholder:"N" help:"Top-ups a second, over all accounts."`
	LegacyMin  *int64         `placeholder:"N" help:"Least legacy debit or top-up (default: 100)."`
	LegacyMax  *int64         `placeholder:"N" help:"Greatest legacy debit or top-up (default: 5000)."`
	Fault      []string       `sep:"none" placeholder:"YAML" help:"A fault, as the file would list it. Repeatable."`
	Latency    *time.Duration `placeholder:"DURATION" help:"Added to every request."`
	Abandon    *bool          `help:"Drop a request whose caller leaves during a latency, instead of completing it."`
	Defect     *string        `placeholder:"NAME" help:"Break one contract on purpose; see walletsim defects."`
	V1Only     *bool          `name:"v1-only" help:"Serve no holds."`
	AuthHeader *string        `env:"WALLETSIM_AUTH_HEADER" placeholder:"'NAME: VALUE'" help:"Answer 401 to requests without this header."`
	TLSCert    *string        `name:"tls-cert" placeholder:"FILE" help:"Serve the wallet API over TLS with this PEM certificate."`
	TLSKey     *string        `name:"tls-key" placeholder:"FILE" help:"The certificate's PEM key."`
}

func (*serveCommand) Help() string {
	return `Example:

  walletsim serve --account alice:50000,bob:200 --legacy-rate 2 \
    --fault '{fault: wallet.late-landing, share: 30%, delay: 25s}'
  curl http://127.0.0.1:8090/v1/accounts/alice`
}

func (s *serveCommand) Run(ctx context.Context) error {
	config, err := s.config()
	if err != nil {
		return err
	}
	wallet, err := walletsim.New(config)
	if err != nil {
		return err
	}
	defer wallet.Close()
	var secure *tls.Config
	if config.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
		if err != nil {
			return fmt.Errorf("loading the TLS certificate and key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	// The wallet's port opens first, so that an answer from /healthz means that both are open.
	failed := make(chan error, 2)
	if err := listen(ctx, "wallet", s.Listen, secure, wallet, failed); err != nil {
		return err
	}
	if s.ControlListen != "" {
		if err := listen(ctx, "control", s.ControlListen, nil, walletsim.ControlHandler(wallet), failed); err != nil {
			return err
		}
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func listen(ctx context.Context, name, address string, secure *tls.Config, handler http.Handler, failed chan<- error) error {
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("opening the %s port: %w", name, err)
	}
	scheme := "http"
	if secure != nil {
		scheme = "https"
		listener = tls.NewListener(listener, secure)
	}
	fmt.Printf("%s %s://%s\n", name, scheme, listener.Addr())
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { failed <- server.Serve(listener) }()
	return nil
}

func (s *serveCommand) config() (c walletsim.Config, err error) {
	c = walletsim.Defaults()
	if s.Config != "" {
		if c, err = walletsim.ReadFile(s.Config); err != nil {
			return c, err
		}
	}
	override(&c.Seed, s.Seed)
	override(&c.Conditions.LegacyRate, s.LegacyRate)
	override(&c.Conditions.TopUpRate, s.TopUpRate)
	override(&c.Conditions.LegacyMin, s.LegacyMin)
	override(&c.Conditions.LegacyMax, s.LegacyMax)
	override(&c.Latency, s.Latency)
	override(&c.Abandon, s.Abandon)
	override(&c.Defect, s.Defect)
	override(&c.V1Only, s.V1Only)
	override(&c.AuthHeader, s.AuthHeader)
	override(&c.TLSCert, s.TLSCert)
	override(&c.TLSKey, s.TLSKey)
	c.Conditions.Blocked = append(c.Conditions.Blocked, s.Blocked...)
	for _, text := range s.Fault {
		fault, err := walletsim.ParseFault(text, len(c.Conditions.Faults))
		if err != nil {
			return c, err
		}
		c.Conditions.Faults = append(c.Conditions.Faults, fault)
	}
	if len(s.Account) > 0 {
		c.Accounts = nil
	}
	for _, text := range s.Account {
		account, err := parseAccount(text)
		if err != nil {
			return c, err
		}
		c.Accounts = append(c.Accounts, account)
	}
	return c, nil
}

// parseAccount reads NO:BALANCE or NO:BALANCE:CURRENCY.
func parseAccount(text string) (walletsim.Account, error) {
	invalid := fmt.Errorf("--account %q: write NO:BALANCE or NO:BALANCE:CURRENCY, with the balance in whole minor units", text)
	parts := strings.Split(strings.TrimSpace(text), ":")
	if len(parts) < 2 || len(parts) > 3 {
		return walletsim.Account{}, invalid
	}
	balance, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil {
		return walletsim.Account{}, invalid
	}
	currency := "EUR"
	if len(parts) == 3 {
		currency = strings.ToUpper(parts[2])
	}
	return walletsim.Account{No: parts[0], Balance: balance, Currency: currency}, nil
}

func override[T any](setting, flag *T) {
	if flag != nil {
		*setting = *flag
	}
}
