// Package sandbox is a throwaway SafeLedger for till integrators, with an
// account for each outcome.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"text/tabwriter"
	"time"

	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

// Options say what to run and where.
type Options struct {
	ServiceBin  string // default: beside the running executable, then on PATH
	Listen      string // of the till API; empty: a free loopback port
	DatabaseURL string // a server to make a scratch database on; empty: one of our own
}

// Sandbox is a running database, wallet and service.
type Sandbox struct {
	URL, Key string // of the till API

	walletURL  string
	deployment live.Deployment
	ownServer  bool
	service    live.Server
	log        process.Log
	cleanup    process.Cleanup
}

// Start returns once the service has taken a payment.
func Start(ctx context.Context, o Options) (_ *Sandbox, err error) {
	s := &Sandbox{ownServer: o.DatabaseURL == ""}
	defer s.cleanup.CloseOnError(&err)
	if err := s.openLedger(ctx, o); err != nil {
		return nil, err
	}
	stubs, err := newStubs()
	if err != nil {
		return nil, err
	}
	s.cleanup.Add(func() error { stubs.wallet.Close(); return nil })
	addr, err := s.cleanup.Serve(ctx, stubs)
	if err != nil {
		return nil, err
	}
	s.walletURL = "http://" + addr
	dir, err := s.cleanup.TempDir("sandbox")
	if err != nil {
		return nil, err
	}
	if s.log, err = s.cleanup.Log(dir, "safeledger"); err != nil {
		return nil, err
	}
	flags := map[string]string{
		"wallet-url": s.walletURL, "fraud-url": s.walletURL + "/fraud", "settle-window": "5s",
		// Trying the failing accounts must not open the breaker on the others.
		"breaker-window": "100000", "breaker-min-calls": "100000",
	}
	if o.Listen != "" {
		flags["listen"] = o.Listen
	}
	if s.service, err = s.deployment.Serve(ctx, &s.cleanup, s.log, flags); err != nil {
		return nil, err
	}
	s.URL = "http://" + s.service.API
	// Stand-in is only for an account that the wallet has approved before, so that account pays once now.
	if answer, err := s.Pay(ctx, "sandbox-set-up", standInAccount); err != nil || !strings.Contains(answer, "APPROVED") {
		return nil, s.log.Explain(errors.Join(fmt.Errorf("the first payment got %q", answer), err))
	}
	return s, nil
}

func (s *Sandbox) openLedger(ctx context.Context, o Options) (err error) {
	if s.deployment.Bin, err = process.Program(o.ServiceBin, "safeledger"); err != nil {
		return err
	}
	server, err := scratchdb.Start(ctx, scratchdb.Options{ServerURL: o.DatabaseURL, Durable: true})
	if err != nil {
		return err
	}
	s.cleanup.Add(server.Close)
	if s.deployment.DatabaseURL, _, err = server.NewDatabase(ctx); err != nil {
		return err
	}
	if s.Key, err = s.deployment.SetUp(ctx, "sandbox"); err != nil {
		return err
	}
	return s.deployment.SetSwitches(ctx, "sandbox", "standin.enabled=true", "standin.currency=EUR", "standin.floor=5000",
		"standin.account-cap=1000000000", "standin.account-count=1000000", "standin.global-cap=1000000000")
}

func sale(account string) string {
	return `{"accountNo":"` + account + `","amount":1250,"currency":"EUR"}`
}

// Pay makes the payment of the printed curl line from one of Accounts, and returns the answer.
func (s *Sandbox) Pay(ctx context.Context, idempotencyKey, account string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/v1/payments", strings.NewReader(sale(account)))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + s.Key}, "Idempotency-Key": {idempotencyKey}, "Content-Type": {"application/json"}}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return string(answer), err
}

// Describe writes how to use the sandbox.
func (s *Sandbox) Describe(w io.Writer) error {
	fmt.Fprintf(w, "The sandbox is up. Make a payment:\n\n"+
		"  curl %s/v1/payments -H 'Authorization: Bearer %s' -H 'Idempotency-Key: sale-1' -H 'Content-Type: application/json' -d '%s'\n\n"+
		"The same Idempotency-Key replays the answer. With a new one, accountNo picks the outcome:\n\n", s.URL, s.Key, sale("approved"))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, a := range Accounts() {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", a.No, a.Outcome, a.Note)
	}
	fmt.Fprint(table, "\nFor DEADLINE_EXCEEDED, add -H 'Request-Deadline-Ms: 1'. For REVERSED_BEFORE_AUTH, reverse a key before paying with it.\n\n")
	fmt.Fprintf(table, "  Balance\t%s/v1/accounts/approved\n  Metrics\thttp://%s/metrics\n  Log\t%s\n", s.walletURL, s.service.Ops, s.log.Name())
	// The URL of someone else's server may hold a password that is not ours to print.
	if s.ownServer {
		fmt.Fprintf(table, "  Operator\texport SAFELEDGER_DATABASE_URL='%s'\n", s.deployment.DatabaseURL)
	}
	now := time.Now().UTC()
	fmt.Fprintf(table, "\nWith SAFELEDGER_DATABASE_URL set, compare the wallet's statement with the ledger:\n\n"+
		"  curl -s %s/statement | %s reconcile --statement - --from %s --to %s\n",
		s.walletURL, s.deployment.Bin, now.AddDate(0, 0, -1).Format(time.DateOnly), now.AddDate(0, 0, 7).Format(time.DateOnly))
	fmt.Fprint(table, "\nCtrl-C stops it and removes everything.\n")
	return table.Flush()
}

// Wait returns nil when ctx ends, or an error if the service exits first.
func (s *Sandbox) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.service.Done():
		return s.log.Explain(errors.New("exited"))
	}
}

// Close stops and removes everything.
func (s *Sandbox) Close() error { return s.cleanup.Close() }
