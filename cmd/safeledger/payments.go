package main

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"safeledger/service/credentials"
	"safeledger/service/ledger"
	"safeledger/service/operate"
	"safeledger/service/wallet"
)

const exampleID = "019b7e2c-51a0-7c3e-9d41-6f0a2b8c7d15"

type paymentsCommand struct {
	List       listPaymentsCommand   `cmd:"" help:"List payments by account, scope, status and period, newest first."`
	Reverse    reversePaymentCommand `cmd:"" help:"Undo a payment, as its till's reversal would."`
	Collect    collectCommand        `cmd:"" help:"Try once more to take an unrecovered stand-in or a failed capture."`
	Show       showPaymentCommand    `cmd:"" help:"Show one payment's history beside the wallet's view of it."`
	Uncaptured uncapturedCommand     `cmd:"" help:"List approved payments whose hold ended without a capture."`
}

func (paymentsCommand) Help() string { return examples("payments show " + exampleID) }

type showPaymentCommand struct {
	viewer
	ID           uuid.UUID `arg:"" optional:"" help:"The payment's id."`
	Key          string    `help:"The till's idempotency key, instead of an id."`
	Scope        string    `help:"The key's scope, if several have used it."`
	WalletURL    string    `name:"wallet-url" help:"Base URL of the wallet. None: it is not asked."`
	WalletHeader []string  `sep:"none" placeholder:"'NAME: VALUE'" help:"Header to send to the wallet. Repeatable."`
	WalletCA     string    `name:"wallet-ca" help:"PEM file of a private CA to trust for the wallet."`
	credentials.Flags
}

func (showPaymentCommand) Help() string {
	return examples("payments show "+exampleID+" --wallet-url http://127.0.0.1:8081", "payments show --key sale-1042 --scope shop-12")
}

func (c *showPaymentCommand) Run(ctx context.Context) (err error) {
	if (c.ID == uuid.Nil) == (c.Key == "") {
		return errors.New("give either a payment's id or --key")
	}
	var client *wallet.Client
	if c.WalletURL != "" {
		if client, err = operate.WalletLookup(ctx, c.WalletURL, c.WalletHeader, c.WalletCA, c.Flags); err != nil {
			return err
		}
	}
	return c.show(ctx, func(desk operate.Desk) (any, error) {
		return desk.History(ctx, ledger.Ref{Scope: c.Scope, Key: c.Key, ID: c.ID}, client)
	})
}

type uncapturedCommand struct{ lister }

func (uncapturedCommand) Help() string { return examples("payments uncaptured") }

func (c *uncapturedCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Uncaptured(ctx, int(c.Limit)) })
}

type driftCommand struct{ lister }

func (driftCommand) Help() string { return examples("drift --json") }

func (c *driftCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Drift(ctx, int(c.Limit)) })
}

type auditCommand struct {
	lister
	Subject string `help:"Only the changes to this payment id or key id."`
}

func (auditCommand) Help() string { return examples("audit --limit 20") }

func (c *auditCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Store.Actions(ctx, c.Subject, int(c.Limit)) })
}
