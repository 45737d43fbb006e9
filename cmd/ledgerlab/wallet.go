package main

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"os"

	"safeledger/service/credentials"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// walletConnections is how many idle connections to a team's wallet are kept.
const walletConnections = 128

// walletAccess are the flags with which a command gets into a team's own wallet.
type walletAccess struct {
	Header []string `sep:"none" env:"LEDGERLAB_WALLET_HEADER" placeholder:"'NAME: VALUE'" help:"Send this header with every request; never shown. Repeatable, or one a line."`
	CAFile string   `name:"ca-file" aliases:"wallet-ca" placeholder:"FILE" help:"Trust these PEM certificates instead of the system's."`
	credentials.Flags
}

// open returns the wallet's address with the headers to send there, and a transport that adds the
// other credentials. They stay fresh after ctx has ended, because money must still be put back then.
func (a walletAccess) open(ctx context.Context, url string) (resilience.Endpoint, http.RoundTripper, error) {
	at, err := wallet.ParseEndpoint(url, a.Header)
	if err != nil {
		return at, nil, badInput(err)
	}
	if a.WalletTokenURL != "" && a.WalletClientSecretFile == "" {
		a.WalletClientSecret = cmp.Or(a.WalletClientSecret, os.Getenv("LEDGERLAB_WALLET_CLIENT_SECRET"))
	}
	transport, err := a.Open(context.WithoutCancel(ctx),
		credentials.Wallet{Endpoint: at, CAFile: a.CAFile, CAFlag: "--ca-file", Permits: walletConnections},
		slog.New(slog.NewTextHandler(os.Stderr, nil)))
	return at, credentials.Patient{Transport: transport}, badInput(err)
}
